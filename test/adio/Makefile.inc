EXTRA_DIST += test/adio/tests.cmake test/adio/core_imports.sh test/adio/driver.sh test/adio/graft.sh \
  test/adio/lint_driver

noinst_PROGRAMS += test/adio/probe
test_adio_probe_SOURCES = test/adio/probe.cpp
test_adio_probe_CXXFLAGS = $(TEST_CXXFLAGS)
test_adio_probe_LDFLAGS = $(TEST_LDFLAGS)
test_adio_probe_LDADD = test/mpi/libapplication.la $(MPI_LIBS)
