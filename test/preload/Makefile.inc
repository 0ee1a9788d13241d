# Libraries that tests put in LD_PRELOAD.
TEST_MODULE_LDFLAGS = -module -avoid-version -rpath /nowhere

noinst_LTLIBRARIES += test/preload/libyield.la
test_preload_libyield_la_SOURCES = test/preload/yield.cpp
test_preload_libyield_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libyield_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

noinst_LTLIBRARIES += test/preload/libfile_spy.la
test_preload_libfile_spy_la_SOURCES = test/preload/file_spy.cpp test/preload/file_spy.h
test_preload_libfile_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libfile_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

noinst_LTLIBRARIES += test/preload/libpmpi_tool.la
test_preload_libpmpi_tool_la_SOURCES = test/preload/pmpi_tool.cpp test/preload/pmpi_tool.h
test_preload_libpmpi_tool_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libpmpi_tool_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_preload_libpmpi_tool_la_LIBADD = $(MPI_LIBS)
