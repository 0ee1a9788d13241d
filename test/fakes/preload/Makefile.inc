# Libraries that tests put in LD_PRELOAD.
TEST_MODULE_LDFLAGS = -module -avoid-version -rpath /nowhere
noinst_HEADERS += test/fakes/preload/device_pointer.h test/fakes/preload/interpose.h
test_preloads =
noinst_LTLIBRARIES += $(test_preloads)

test_preloads += test/fakes/preload/libyield.la
test_fakes_preload_libyield_la_SOURCES = test/fakes/preload/yield.cpp
test_fakes_preload_libyield_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libyield_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/fakes/preload/libfile_spy.la
test_fakes_preload_libfile_spy_la_SOURCES = test/fakes/preload/file_spy.cpp test/fakes/preload/file_spy.h
test_fakes_preload_libfile_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libfile_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/fakes/preload/libdirect_spy.la
test_fakes_preload_libdirect_spy_la_SOURCES = test/fakes/preload/direct_spy.cpp test/fakes/preload/direct_spy.h
test_fakes_preload_libdirect_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libdirect_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/fakes/preload/libpmpi_tool.la
test_fakes_preload_libpmpi_tool_la_SOURCES = test/fakes/preload/pmpi_tool.cpp test/fakes/preload/pmpi_tool.h
test_fakes_preload_libpmpi_tool_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libpmpi_tool_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_fakes_preload_libpmpi_tool_la_LIBADD = $(MPI_LIBS)

test_preloads += test/fakes/preload/librecorder.la
test_fakes_preload_librecorder_la_SOURCES = test/fakes/preload/recorder.cpp
test_fakes_preload_librecorder_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_librecorder_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_fakes_preload_librecorder_la_LIBADD = -ldl

test_preloads += test/fakes/preload/libmemory_spy.la
test_fakes_preload_libmemory_spy_la_SOURCES = test/fakes/preload/memory_spy.cpp test/fakes/preload/memory_spy.h
test_fakes_preload_libmemory_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libmemory_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/fakes/preload/libmessage_spy.la
test_fakes_preload_libmessage_spy_la_SOURCES = test/fakes/preload/message_spy.cpp test/fakes/preload/message_spy.h
test_fakes_preload_libmessage_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libmessage_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_fakes_preload_libmessage_spy_la_LIBADD = $(MPI_LIBS)

test_preloads += test/fakes/preload/libgpu_messages.la
test_fakes_preload_libgpu_messages_la_SOURCES = test/fakes/preload/gpu_messages.cpp test/fakes/preload/gpu_messages.h
test_fakes_preload_libgpu_messages_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libgpu_messages_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_fakes_preload_libgpu_messages_la_LIBADD = $(MPI_LIBS)

test_preloads += test/fakes/preload/libgpu_query.la
test_fakes_preload_libgpu_query_la_SOURCES = test/fakes/preload/gpu_query.cpp
test_fakes_preload_libgpu_query_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libgpu_query_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/fakes/preload/libnodes.la
test_fakes_preload_libnodes_la_SOURCES = test/fakes/preload/nodes.cpp
test_fakes_preload_libnodes_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libnodes_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_fakes_preload_libnodes_la_LIBADD = $(MPI_LIBS)

test_preloads += test/fakes/preload/libcuda_extras.la
test_fakes_preload_libcuda_extras_la_SOURCES = test/fakes/preload/cuda_extras.cpp
test_fakes_preload_libcuda_extras_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libcuda_extras_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/fakes/preload/libnth_fault.la
test_fakes_preload_libnth_fault_la_SOURCES = test/fakes/preload/nth_fault.cpp test/fakes/preload/nth_fault.h
test_fakes_preload_libnth_fault_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libnth_fault_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/fakes/preload/libstriped_fs.la
test_fakes_preload_libstriped_fs_la_SOURCES = \
  test/fakes/preload/striped_fs/aio.cpp \
  test/fakes/preload/striped_fs/attribute.cpp test/fakes/preload/striped_fs/attribute.h \
  test/fakes/preload/striped_fs/calls.cpp \
  test/fakes/preload/striped_fs/client.cpp test/fakes/preload/striped_fs/client.h \
  test/fakes/preload/striped_fs/control.h \
  test/fakes/preload/striped_fs/extent_locks.cpp test/fakes/preload/striped_fs/extent_locks.h \
  test/fakes/preload/striped_fs/files.cpp test/fakes/preload/striped_fs/files.h \
  test/fakes/preload/striped_fs/layout.cpp test/fakes/preload/striped_fs/layout.h \
  test/fakes/preload/striped_fs/layout_calls.cpp \
  test/fakes/preload/striped_fs/mount.cpp test/fakes/preload/striped_fs/mount.h \
  test/fakes/preload/striped_fs/servers.cpp test/fakes/preload/striped_fs/servers.h \
  test/fakes/preload/striped_fs/shared.h
test_fakes_preload_libstriped_fs_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libstriped_fs_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/fakes/preload/libcollective_spy.la
test_fakes_preload_libcollective_spy_la_SOURCES = test/fakes/preload/collective_spy.cpp test/fakes/preload/collective_spy.h
test_fakes_preload_libcollective_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_fakes_preload_libcollective_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
