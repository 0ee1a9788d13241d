EXTRA_DIST += test/formats/hdf5/tests.cmake test/formats/hdf5/programs.sh test/formats/hdf5/from_fortran.f90 \
  test/formats/hdf5/host_arrays.py test/formats/hdf5/other_version.mk

if HAVE_HDF5
noinst_PROGRAMS += test/formats/hdf5/loader
test_formats_hdf5_loader_SOURCES = test/formats/hdf5/loader.cpp
test_formats_hdf5_loader_CXXFLAGS = $(TEST_CXXFLAGS)
test_formats_hdf5_loader_LDFLAGS = $(TEST_LDFLAGS)

noinst_LTLIBRARIES += test/formats/hdf5/module.la
test_formats_hdf5_module_la_SOURCES = test/formats/hdf5/module.cpp
test_formats_hdf5_module_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CPPFLAGS)
test_formats_hdf5_module_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_formats_hdf5_module_la_LDFLAGS = -module -avoid-version -rpath /nowhere
test_formats_hdf5_module_la_LIBADD = test/mpi/libapplication.la $(HDF5_LIBS) $(MPI_LIBS)

if HAVE_GTEST
noinst_PROGRAMS += test/formats/hdf5/suite
test_formats_hdf5_suite_SOURCES = \
  test/formats/hdf5/calls_test.cpp \
  test/formats/hdf5/datasets_test.cpp \
  test/formats/hdf5/growth_test.cpp \
  test/formats/hdf5/harness.cpp \
  test/formats/hdf5/harness.h \
  test/formats/hdf5/random_test.cpp \
  test/formats/hdf5/staging_test.cpp \
  test/mpi/harness/main.cpp \
  test/mpi/harness/software_driver.cpp
test_formats_hdf5_suite_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CPPFLAGS) $(GTEST_CFLAGS)
test_formats_hdf5_suite_CXXFLAGS = $(TEST_CXXFLAGS)
test_formats_hdf5_suite_LDFLAGS = $(TEST_LDFLAGS)
test_formats_hdf5_suite_LDADD = test/mpi/libapplication.la $(HDF5_LIBS) $(GTEST_LIBS) $(MPI_LIBS)
endif
endif
