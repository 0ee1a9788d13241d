EXTRA_DIST += test/mpi/kernel/runs.cmake
if HAVE_CUDA
test_mpi_suite_SOURCES += test/mpi/kernel/kernel_test.cpp
endif
