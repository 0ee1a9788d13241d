EXTRA_DIST += test/mpi/explain/runs.cmake test/mpi/explain/trace.sh
test_mpi_suite_SOURCES += test/mpi/explain/settings_test.cpp test/mpi/explain/statistics_test.cpp

noinst_LTLIBRARIES += test/mpi/explain/libprofiler.la
test_mpi_explain_libprofiler_la_SOURCES = test/mpi/explain/profiler.cpp
test_mpi_explain_libprofiler_la_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
test_mpi_explain_libprofiler_la_LDFLAGS = -module -avoid-version -rpath /nowhere
