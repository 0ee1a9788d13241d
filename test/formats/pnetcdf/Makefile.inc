EXTRA_DIST += test/formats/pnetcdf/tests.cmake

if HAVE_PNETCDF
noinst_LTLIBRARIES += test/formats/pnetcdf/late_module.la
test_formats_pnetcdf_late_module_la_SOURCES = test/formats/pnetcdf/late_module.cpp
test_formats_pnetcdf_late_module_la_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CPPFLAGS)
test_formats_pnetcdf_late_module_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_formats_pnetcdf_late_module_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_formats_pnetcdf_late_module_la_LIBADD = test/mpi/libapplication.la $(PNETCDF_LIBS) $(MPI_LIBS)

if HAVE_GTEST
noinst_PROGRAMS += test/formats/pnetcdf/suite
test_formats_pnetcdf_suite_SOURCES = \
  test/mpi/harness/main.cpp \
  test/mpi/harness/software_driver.cpp \
  test/formats/pnetcdf/blocking_test.cpp \
  test/formats/pnetcdf/dataset.h \
  test/formats/pnetcdf/every_call_test.cpp \
  test/formats/pnetcdf/failures_test.cpp \
  test/formats/pnetcdf/random_test.cpp \
  test/formats/pnetcdf/requests_test.cpp \
  test/formats/pnetcdf/windows_test.cpp
test_formats_pnetcdf_suite_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CPPFLAGS) $(GTEST_CFLAGS)
test_formats_pnetcdf_suite_CXXFLAGS = $(TEST_CXXFLAGS)
test_formats_pnetcdf_suite_LDFLAGS = $(TEST_LDFLAGS)
test_formats_pnetcdf_suite_LDADD = test/mpi/libapplication.la $(GTEST_LIBS) $(PNETCDF_LIBS) $(MPI_LIBS)
endif
endif
