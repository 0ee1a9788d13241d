EXTRA_DIST += test/mpi/adio/tests.cmake test/mpi/adio/core_imports.sh test/mpi/adio/driver.sh test/mpi/adio/graft.sh \
  test/mpi/adio/lint_driver

noinst_PROGRAMS += test/mpi/adio/probe
test_mpi_adio_probe_SOURCES = test/mpi/adio/probe.cpp
test_mpi_adio_probe_CXXFLAGS = $(TEST_CXXFLAGS)
test_mpi_adio_probe_LDFLAGS = $(TEST_LDFLAGS)
test_mpi_adio_probe_LDADD = test/mpi/libapplication.la $(MPI_LIBS)
