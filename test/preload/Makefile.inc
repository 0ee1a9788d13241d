# Libraries that tests put in LD_PRELOAD.
TEST_MODULE_LDFLAGS = -module -avoid-version -rpath /nowhere
noinst_HEADERS += test/preload/device_pointer.h test/preload/interpose.h
test_preloads =
noinst_LTLIBRARIES += $(test_preloads)

test_preloads += test/preload/libyield.la
test_preload_libyield_la_SOURCES = test/preload/yield.cpp
test_preload_libyield_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libyield_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/preload/libfile_spy.la
test_preload_libfile_spy_la_SOURCES = test/preload/file_spy.cpp test/preload/file_spy.h
test_preload_libfile_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libfile_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/preload/libdirect_spy.la
test_preload_libdirect_spy_la_SOURCES = test/preload/direct_spy.cpp test/preload/direct_spy.h
test_preload_libdirect_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libdirect_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/preload/libpmpi_tool.la
test_preload_libpmpi_tool_la_SOURCES = test/preload/pmpi_tool.cpp test/preload/pmpi_tool.h
test_preload_libpmpi_tool_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libpmpi_tool_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_preload_libpmpi_tool_la_LIBADD = $(MPI_LIBS)

test_preloads += test/preload/librecorder.la
test_preload_librecorder_la_SOURCES = test/preload/recorder.cpp
test_preload_librecorder_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_librecorder_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_preload_librecorder_la_LIBADD = -ldl

test_preloads += test/preload/libmemory_spy.la
test_preload_libmemory_spy_la_SOURCES = test/preload/memory_spy.cpp test/preload/memory_spy.h
test_preload_libmemory_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libmemory_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/preload/libmessage_spy.la
test_preload_libmessage_spy_la_SOURCES = test/preload/message_spy.cpp test/preload/message_spy.h
test_preload_libmessage_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libmessage_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_preload_libmessage_spy_la_LIBADD = $(MPI_LIBS)

test_preloads += test/preload/libgpu_messages.la
test_preload_libgpu_messages_la_SOURCES = test/preload/gpu_messages.cpp test/preload/gpu_messages.h
test_preload_libgpu_messages_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libgpu_messages_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_preload_libgpu_messages_la_LIBADD = $(MPI_LIBS)

test_preloads += test/preload/libgpu_query.la
test_preload_libgpu_query_la_SOURCES = test/preload/gpu_query.cpp
test_preload_libgpu_query_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libgpu_query_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/preload/libnodes.la
test_preload_libnodes_la_SOURCES = test/preload/nodes.cpp
test_preload_libnodes_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libnodes_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
test_preload_libnodes_la_LIBADD = $(MPI_LIBS)

test_preloads += test/preload/libcuda_extras.la
test_preload_libcuda_extras_la_SOURCES = test/preload/cuda_extras.cpp
test_preload_libcuda_extras_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libcuda_extras_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/preload/libnth_fault.la
test_preload_libnth_fault_la_SOURCES = test/preload/nth_fault.cpp test/preload/nth_fault.h
test_preload_libnth_fault_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libnth_fault_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/preload/libstriped_fs.la
test_preload_libstriped_fs_la_SOURCES = \
  test/preload/striped_fs/aio.cpp \
  test/preload/striped_fs/calls.cpp \
  test/preload/striped_fs/control.h \
  test/preload/striped_fs/layout.cpp test/preload/striped_fs/layout.h \
  test/preload/striped_fs/mount.cpp test/preload/striped_fs/mount.h \
  test/preload/striped_fs/servers.cpp test/preload/striped_fs/servers.h
test_preload_libstriped_fs_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libstriped_fs_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)

test_preloads += test/preload/libcollective_spy.la
test_preload_libcollective_spy_la_SOURCES = test/preload/collective_spy.cpp test/preload/collective_spy.h
test_preload_libcollective_spy_la_CXXFLAGS = $(TEST_CXXFLAGS)
test_preload_libcollective_spy_la_LDFLAGS = $(TEST_MODULE_LDFLAGS)
