EXTRA_DIST += test/mpi/kernel/runs.cmake
test_mpi_suite_SOURCES += test/mpi/kernel/kernel_test.cpp
