EXTRA_DIST += test/pnetcdf/tests.cmake

if HAVE_PNETCDF
noinst_LTLIBRARIES += test/pnetcdf/late_module.la
test_pnetcdf_late_module_la_SOURCES = test/pnetcdf/late_module.cpp
test_pnetcdf_late_module_la_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CPPFLAGS)
test_pnetcdf_late_module_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_pnetcdf_late_module_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_pnetcdf_late_module_la_LIBADD = test/mpi/libapplication.la $(PNETCDF_LIBS) $(MPI_LIBS)

if HAVE_GTEST
noinst_PROGRAMS += test/pnetcdf/suite
test_pnetcdf_suite_SOURCES = \
  test/mpi/harness/main.cpp \
  test/mpi/harness/software_driver.cpp \
  test/pnetcdf/blocking_test.cpp \
  test/pnetcdf/dataset.h \
  test/pnetcdf/every_call_test.cpp \
  test/pnetcdf/failures_test.cpp \
  test/pnetcdf/random_test.cpp \
  test/pnetcdf/requests_test.cpp \
  test/pnetcdf/windows_test.cpp
test_pnetcdf_suite_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CPPFLAGS) $(GTEST_CFLAGS)
test_pnetcdf_suite_CXXFLAGS = $(TEST_CXXFLAGS)
test_pnetcdf_suite_LDFLAGS = $(TEST_LDFLAGS)
test_pnetcdf_suite_LDADD = test/mpi/libapplication.la $(GTEST_LIBS) $(PNETCDF_LIBS) $(MPI_LIBS)
endif
endif
