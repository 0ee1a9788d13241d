EXTRA_DIST += test/mpi/explain/runs.cmake test/mpi/explain/trace.sh
test_mpi_suite_SOURCES += test/mpi/explain/settings_test.cpp test/mpi/explain/statistics_test.cpp

noinst_LTLIBRARIES += test/mpi/explain/libprofiler.la
test_mpi_explain_libprofiler_la_SOURCES = test/mpi/explain/profiler.cpp
test_mpi_explain_libprofiler_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
test_mpi_explain_libprofiler_la_LDFLAGS = -module -avoid-version -rpath /nowhere

EXTRA_DIST += test/mpi/explain/late_open.sh
noinst_PROGRAMS += test/mpi/explain/late_open
test_mpi_explain_late_open_SOURCES = test/mpi/explain/late_open.cpp
test_mpi_explain_late_open_LDFLAGS = -export-dynamic
test_mpi_explain_late_open_LDADD = $(MPI_LIBS)
