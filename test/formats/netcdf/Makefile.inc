EXTRA_DIST += test/formats/netcdf/tests.cmake test/formats/netcdf/fortran.sh test/formats/netcdf/from_fortran.F90 \
  test/formats/wrapper/differential.sh test/formats/wrapper/differential.cmake

noinst_LTLIBRARIES += test/formats/netcdf/device_copy.la
test_formats_netcdf_device_copy_la_SOURCES = test/formats/wrapper/device_copy.cpp
test_formats_netcdf_device_copy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_formats_netcdf_device_copy_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_formats_netcdf_device_copy_la_LIBADD = test/mpi/libapplication.la $(MPI_LIBS)

noinst_LTLIBRARIES += test/formats/wrapper/libpoison.la
test_formats_wrapper_libpoison_la_SOURCES = test/formats/wrapper/poison.cpp
test_formats_wrapper_libpoison_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_formats_wrapper_libpoison_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

if HAVE_NETCDF
if HAVE_GTEST
noinst_PROGRAMS += test/formats/netcdf/suite
test_formats_netcdf_suite_SOURCES = \
  test/mpi/harness/main.cpp \
  test/mpi/harness/software_driver.cpp \
  test/formats/netcdf/harness.h \
  test/formats/netcdf/parallel_test.cpp \
  test/formats/netcdf/random_test.cpp \
  test/formats/netcdf/serial_test.cpp \
  test/formats/wrapper/checks.h \
  test/formats/wrapper/differential.h
test_formats_netcdf_suite_CPPFLAGS = $(AM_CPPFLAGS) $(NETCDF_CPPFLAGS) $(GTEST_CFLAGS)
test_formats_netcdf_suite_CXXFLAGS = $(TEST_CXXFLAGS)
test_formats_netcdf_suite_LDFLAGS = $(TEST_LDFLAGS)
test_formats_netcdf_suite_LDADD = test/mpi/libapplication.la $(GTEST_LIBS) $(NETCDF_LIBS) $(MPI_LIBS)
endif
endif
