EXTRA_DIST += test/mpi/direct/runs.cmake
