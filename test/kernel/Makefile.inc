EXTRA_DIST += test/kernel/assemble test/kernel/tests.cmake

if HAVE_GTEST
noinst_PROGRAMS += test/kernel/kernel_test
test_kernel_kernel_test_SOURCES = test/kernel/executor.hpp test/kernel/indexing_test.cpp \
  test/kernel/oracle.hpp test/kernel/spirv_executor.cpp
test_kernel_kernel_test_CXXFLAGS = $(TEST_CXXFLAGS) $(GTEST_CFLAGS)
test_kernel_kernel_test_LDFLAGS = $(TEST_LDFLAGS)
test_kernel_kernel_test_LDADD = src/libinternal.la $(GTEST_LIBS) $(MPI_LIBS)

noinst_PROGRAMS += test/kernel/device_test
test_kernel_device_test_SOURCES = test/kernel/device_test.cpp
test_kernel_device_test_CXXFLAGS = $(TEST_CXXFLAGS) $(GTEST_CFLAGS)
test_kernel_device_test_LDFLAGS = $(TEST_LDFLAGS)
test_kernel_device_test_LDADD = src/libinternal.la test/mpi/libapplication.la $(GTEST_LIBS) \
  $(MPI_LIBS)
if HAVE_CUDA
test_drivers_cuda_driver_test_SOURCES += test/kernel/interpreter_test.cc
endif
endif
