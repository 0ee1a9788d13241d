EXTRA_DIST += test/tools/tests.cmake test/tools/common.sh test/tools/bench.sh \
  test/tools/bench_results.jq test/tools/example.sh test/tools/run.sh

# -rpath makes libtool build a shared library although it is not installed.
noinst_LTLIBRARIES += test/tools/libidle_door.la
test_tools_libidle_door_la_SOURCES = test/tools/idle_door.c
test_tools_libidle_door_la_LDFLAGS = -module -avoid-version -rpath $(libdir)
