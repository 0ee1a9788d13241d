EXTRA_DIST += test/kernel/assemble test/kernel/tests.cmake

if HAVE_GTEST
noinst_PROGRAMS += test/kernel/kernel_test
test_kernel_kernel_test_SOURCES = test/kernel/indexing_test.cpp
test_kernel_kernel_test_CXXFLAGS = $(TEST_CXXFLAGS) $(GTEST_CFLAGS)
test_kernel_kernel_test_LDFLAGS = $(TEST_LDFLAGS)
test_kernel_kernel_test_LDADD = src/libinternal.la $(GTEST_LIBS) $(MPI_LIBS)
if HAVE_CUDA
test_drivers_cuda_driver_test_SOURCES += test/kernel/interpreter_test.cc
endif
endif
