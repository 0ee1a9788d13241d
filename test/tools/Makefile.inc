EXTRA_DIST += test/tools/tests.cmake test/tools/common.sh test/tools/bench.sh \
  test/tools/bench_results.jq test/tools/example.sh test/tools/run.sh

# -rpath makes libtool build a shared library although it is not installed.
noinst_LTLIBRARIES += test/tools/libidle_door.la
test_tools_libidle_door_la_SOURCES = test/tools/idle_door.c
test_tools_libidle_door_la_LDFLAGS = -module -avoid-version -rpath $(libdir)

# The examples again, linked with -lgpuio ahead of the MPI.
if HAVE_CUDA_LIBS
noinst_PROGRAMS += test/tools/reproducer-linked-cuda test/tools/checkpoint-linked-cuda
test_tools_reproducer_linked_cuda_SOURCES = examples/reproducer.c
test_tools_reproducer_linked_cuda_CPPFLAGS = $(example_cuda_cppflags)
test_tools_reproducer_linked_cuda_LDFLAGS = $(TEST_LDFLAGS)
test_tools_reproducer_linked_cuda_LDADD = src/libgpuio.la $(MPI_LIBS) $(CUDA_LIBS)
test_tools_checkpoint_linked_cuda_SOURCES = examples/checkpoint.c
test_tools_checkpoint_linked_cuda_CPPFLAGS = $(example_cuda_cppflags)
test_tools_checkpoint_linked_cuda_LDFLAGS = $(TEST_LDFLAGS)
test_tools_checkpoint_linked_cuda_LDADD = src/libgpuio.la $(MPI_LIBS) $(CUDA_LIBS)
endif

if HAVE_ZE_LIBS
noinst_PROGRAMS += test/tools/reproducer-linked-ze test/tools/checkpoint-linked-ze
test_tools_reproducer_linked_ze_SOURCES = examples/reproducer.c
test_tools_reproducer_linked_ze_CPPFLAGS = $(example_ze_cppflags)
test_tools_reproducer_linked_ze_LDFLAGS = $(TEST_LDFLAGS)
test_tools_reproducer_linked_ze_LDADD = src/libgpuio.la $(MPI_LIBS) $(ZE_LIBS)
test_tools_checkpoint_linked_ze_SOURCES = examples/checkpoint.c
test_tools_checkpoint_linked_ze_CPPFLAGS = $(example_ze_cppflags)
test_tools_checkpoint_linked_ze_LDFLAGS = $(TEST_LDFLAGS)
test_tools_checkpoint_linked_ze_LDADD = src/libgpuio.la $(MPI_LIBS) $(ZE_LIBS)
endif
