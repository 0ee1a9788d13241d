EXTRA_DIST += test/mpi/background/runs.cmake
