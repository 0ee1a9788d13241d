EXTRA_DIST += test/unit/kernel/assemble test/unit/kernel/tests.cmake

if HAVE_GTEST
noinst_PROGRAMS += test/unit/kernel/kernel_test
test_unit_kernel_kernel_test_SOURCES = test/unit/kernel/executor.hpp test/unit/kernel/indexing_test.cpp \
  test/unit/kernel/oracle.hpp test/unit/kernel/spirv_executor.cpp
test_unit_kernel_kernel_test_CXXFLAGS = $(TEST_CXXFLAGS) $(GTEST_CFLAGS)
test_unit_kernel_kernel_test_LDFLAGS = $(TEST_LDFLAGS)
test_unit_kernel_kernel_test_LDADD = src/libinternal.la $(GTEST_LIBS) $(MPI_LIBS)

noinst_PROGRAMS += test/unit/kernel/device_test
test_unit_kernel_device_test_SOURCES = test/unit/kernel/device_test.cpp
test_unit_kernel_device_test_CXXFLAGS = $(TEST_CXXFLAGS) $(GTEST_CFLAGS)
test_unit_kernel_device_test_LDFLAGS = $(TEST_LDFLAGS)
test_unit_kernel_device_test_LDADD = src/libinternal.la test/mpi/libapplication.la $(GTEST_LIBS) \
  $(MPI_LIBS)
if HAVE_CUDA
test_fakes_drivers_cuda_driver_test_SOURCES += test/unit/kernel/interpreter_test.cc
endif
endif
