EXTRA_DIST += test/mpi/kernel/contained test/mpi/kernel/runs.cmake
test_mpi_suite_SOURCES += test/mpi/kernel/capture_test.cpp test/mpi/kernel/float32_test.cpp \
  test/mpi/kernel/kernel_test.cpp test/mpi/kernel/launchers_test.cpp test/mpi/kernel/vendors_test.cpp

noinst_PROGRAMS += test/mpi/kernel/float32_on_host
test_mpi_kernel_float32_on_host_SOURCES = test/mpi/kernel/float32_on_host.cpp
test_mpi_kernel_float32_on_host_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_kernel_float32_on_host_LDFLAGS = $(TEST_LDFLAGS)
test_mpi_kernel_float32_on_host_LDADD = $(MPI_LIBS)
