EXTRA_DIST += test/mpi/writebehind/tests.cmake test/mpi/writebehind/checkpoint.sh
checkpoint_sources = test/mpi/writebehind/checkpoint.cpp test/mpi/writebehind/formats.h
# Its pwrite and close come before the C library's.
checkpoint_ldflags = $(TEST_LDFLAGS) -export-dynamic

noinst_PROGRAMS += test/mpi/writebehind/checkpoint-mpi
test_mpi_writebehind_checkpoint_mpi_SOURCES = $(checkpoint_sources)
test_mpi_writebehind_checkpoint_mpi_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_writebehind_checkpoint_mpi_LDFLAGS = $(checkpoint_ldflags)
test_mpi_writebehind_checkpoint_mpi_LDADD = test/mpi/libapplication.la $(MPI_LIBS)

if HAVE_HDF5
noinst_PROGRAMS += test/mpi/writebehind/checkpoint-hdf5
test_mpi_writebehind_checkpoint_hdf5_SOURCES = $(checkpoint_sources)
test_mpi_writebehind_checkpoint_hdf5_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CPPFLAGS) -DFORMAT_HDF5
test_mpi_writebehind_checkpoint_hdf5_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_writebehind_checkpoint_hdf5_LDFLAGS = $(checkpoint_ldflags)
test_mpi_writebehind_checkpoint_hdf5_LDADD = test/mpi/libapplication.la $(HDF5_LIBS) $(MPI_LIBS)
endif

if HAVE_PNETCDF
noinst_PROGRAMS += test/mpi/writebehind/checkpoint-pnetcdf
test_mpi_writebehind_checkpoint_pnetcdf_SOURCES = $(checkpoint_sources)
test_mpi_writebehind_checkpoint_pnetcdf_CPPFLAGS = $(AM_CPPFLAGS) $(PNETCDF_CPPFLAGS) -DFORMAT_PNETCDF
test_mpi_writebehind_checkpoint_pnetcdf_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_writebehind_checkpoint_pnetcdf_LDFLAGS = $(checkpoint_ldflags)
test_mpi_writebehind_checkpoint_pnetcdf_LDADD = test/mpi/libapplication.la $(PNETCDF_LIBS) $(MPI_LIBS)
endif

if HAVE_NETCDF
noinst_PROGRAMS += test/mpi/writebehind/checkpoint-netcdf
test_mpi_writebehind_checkpoint_netcdf_SOURCES = $(checkpoint_sources)
test_mpi_writebehind_checkpoint_netcdf_CPPFLAGS = $(AM_CPPFLAGS) $(NETCDF_CPPFLAGS) -DFORMAT_NETCDF
test_mpi_writebehind_checkpoint_netcdf_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_writebehind_checkpoint_netcdf_LDFLAGS = $(checkpoint_ldflags)
test_mpi_writebehind_checkpoint_netcdf_LDADD = test/mpi/libapplication.la $(NETCDF_LIBS) $(MPI_LIBS)
endif
