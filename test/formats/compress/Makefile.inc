EXTRA_DIST += test/formats/compress/tests.cmake test/formats/compress/programs.sh

if HAVE_HDF5
if HAVE_GTEST
if HAVE_DEFLATE
noinst_PROGRAMS += test/formats/compress/suite
test_formats_compress_suite_SOURCES = \
  test/formats/compress/cases_test.cpp \
  test/formats/compress/harness.h \
  test/formats/compress/programs_test.cpp \
  test/mpi/harness/main.cpp \
  test/mpi/harness/software_driver.cpp
test_formats_compress_suite_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CPPFLAGS) $(GTEST_CFLAGS)
test_formats_compress_suite_CXXFLAGS = $(TEST_CXXFLAGS)
test_formats_compress_suite_LDFLAGS = $(TEST_LDFLAGS)
test_formats_compress_suite_LDADD = test/mpi/libapplication.la $(HDF5_LIBS) $(GTEST_LIBS) $(MPI_LIBS)
endif
endif
endif
