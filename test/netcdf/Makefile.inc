EXTRA_DIST += test/netcdf/tests.cmake test/netcdf/fortran.sh test/netcdf/from_fortran.F90 \
  test/wrapper/differential.sh test/wrapper/differential.cmake

noinst_LTLIBRARIES += test/netcdf/device_copy.la
test_netcdf_device_copy_la_SOURCES = test/wrapper/device_copy.cpp
test_netcdf_device_copy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_netcdf_device_copy_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_netcdf_device_copy_la_LIBADD = test/mpi/libapplication.la $(MPI_LIBS)

noinst_LTLIBRARIES += test/wrapper/libpoison.la
test_wrapper_libpoison_la_SOURCES = test/wrapper/poison.cpp
test_wrapper_libpoison_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_wrapper_libpoison_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

if HAVE_NETCDF
if HAVE_GTEST
noinst_PROGRAMS += test/netcdf/suite
test_netcdf_suite_SOURCES = \
  test/mpi/harness/main.cpp \
  test/mpi/harness/software_driver.cpp \
  test/netcdf/harness.h \
  test/netcdf/parallel_test.cpp \
  test/netcdf/random_test.cpp \
  test/netcdf/serial_test.cpp \
  test/wrapper/checks.h \
  test/wrapper/differential.h
test_netcdf_suite_CPPFLAGS = $(AM_CPPFLAGS) $(NETCDF_CPPFLAGS) $(GTEST_CFLAGS)
test_netcdf_suite_CXXFLAGS = $(TEST_CXXFLAGS)
test_netcdf_suite_LDFLAGS = $(TEST_LDFLAGS)
test_netcdf_suite_LDADD = test/mpi/libapplication.la $(GTEST_LIBS) $(NETCDF_LIBS) $(MPI_LIBS)
endif
endif
