EXTRA_DIST += test/mpi/kernel/runs.cmake
