EXTRA_DIST += test/packaging/tools/tests.cmake test/packaging/tools/common.sh test/packaging/tools/bench.sh \
  test/packaging/tools/bench_results.jq test/packaging/tools/example.sh test/packaging/tools/run.sh

# -rpath makes libtool build a shared library although it is not installed.
noinst_LTLIBRARIES += test/packaging/tools/libidle_door.la
test_packaging_tools_libidle_door_la_SOURCES = test/packaging/tools/idle_door.c
test_packaging_tools_libidle_door_la_LDFLAGS = -module -avoid-version -rpath $(libdir)

# The examples again, linked with -lgpuio ahead of the MPI.
if HAVE_CUDA_LIBS
noinst_PROGRAMS += test/packaging/tools/reproducer-linked-cuda test/packaging/tools/checkpoint-linked-cuda
test_packaging_tools_reproducer_linked_cuda_SOURCES = examples/reproducer.c
test_packaging_tools_reproducer_linked_cuda_CPPFLAGS = $(example_cuda_cppflags)
test_packaging_tools_reproducer_linked_cuda_LDFLAGS = $(TEST_LDFLAGS)
test_packaging_tools_reproducer_linked_cuda_LDADD = src/libgpuio.la $(MPI_LIBS) $(CUDA_LIBS)
test_packaging_tools_checkpoint_linked_cuda_SOURCES = examples/checkpoint.c
test_packaging_tools_checkpoint_linked_cuda_CPPFLAGS = $(example_cuda_cppflags)
test_packaging_tools_checkpoint_linked_cuda_LDFLAGS = $(TEST_LDFLAGS)
test_packaging_tools_checkpoint_linked_cuda_LDADD = src/libgpuio.la $(MPI_LIBS) $(CUDA_LIBS)
endif

if HAVE_ZE_LIBS
noinst_PROGRAMS += test/packaging/tools/reproducer-linked-ze test/packaging/tools/checkpoint-linked-ze
test_packaging_tools_reproducer_linked_ze_SOURCES = examples/reproducer.c
test_packaging_tools_reproducer_linked_ze_CPPFLAGS = $(example_ze_cppflags)
test_packaging_tools_reproducer_linked_ze_LDFLAGS = $(TEST_LDFLAGS)
test_packaging_tools_reproducer_linked_ze_LDADD = src/libgpuio.la $(MPI_LIBS) $(ZE_LIBS)
test_packaging_tools_checkpoint_linked_ze_SOURCES = examples/checkpoint.c
test_packaging_tools_checkpoint_linked_ze_CPPFLAGS = $(example_ze_cppflags)
test_packaging_tools_checkpoint_linked_ze_LDFLAGS = $(TEST_LDFLAGS)
test_packaging_tools_checkpoint_linked_ze_LDADD = src/libgpuio.la $(MPI_LIBS) $(ZE_LIBS)
endif
