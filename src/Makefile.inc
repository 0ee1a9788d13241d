# The last two save a tenth of what a 4 KiB host call pays for gpuio. The thread-local variables are
# few enough for the room that glibc keeps for libraries loaded late.
LIBRARY_CXXFLAGS = $(AM_CXXFLAGS) -fvisibility=hidden -fvisibility-inlines-hidden -fno-plt \
  -ftls-model=initial-exec
# A frontend finds the core in its own folder, wherever that is installed.
BESIDE_CORE = -Wl,-rpath,'$$ORIGIN'

# The core without its C interface, so that the unit tests can link it too.
noinst_LTLIBRARIES += src/libinternal.la
src_libinternal_la_CPPFLAGS = $(AM_CPPFLAGS)
src_libinternal_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libinternal_la_LIBADD = $(MPI_LIBS) -ldl
src_libinternal_la_SOURCES =
include src/api/Makefile.inc
include src/collective/Makefile.inc
include src/comm/Makefile.inc
include src/device/Makefile.inc
include src/engine/Makefile.inc
include src/file/Makefile.inc
include src/independent/Makefile.inc
include src/kernel/Makefile.inc
include src/layout/Makefile.inc
include src/memory/Makefile.inc
include src/policy/Makefile.inc
include src/store/Makefile.inc
include src/support/Makefile.inc
include src/writebehind/Makefile.inc

lib_LTLIBRARIES += src/libgpuio-core.la
src_libgpuio_core_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_core_la_SOURCES = src/api/core.cpp src/api/core.h \
  src/api/library_file.cpp src/api/library_file.hpp src/api/staging.cpp src/api/staging.h
src_libgpuio_core_la_LIBADD = src/libinternal.la
src_libgpuio_core_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/api/exports.map
src_libgpuio_core_la_LDFLAGS += $(SONAME_VERSION)

pkginclude_HEADERS += include/gpuio/gpuio.h
lib_LTLIBRARIES += src/libgpuio.la
src_libgpuio_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_la_SOURCES = \
  src/frontend/pmpi/api.cpp \
  src/frontend/pmpi/data_calls.cpp \
  src/frontend/pmpi/file_calls.cpp \
  src/frontend/pmpi/handles.cpp \
  src/frontend/pmpi/handles.hpp \
  src/frontend/pmpi/link_order.cpp \
  src/frontend/pmpi/mpi_ops.cpp \
  src/frontend/pmpi/mpi_ops.hpp \
  src/frontend/pmpi/name_calls.cpp \
  src/frontend/pmpi/request_calls.cpp \
  src/frontend/pmpi/next.cpp \
  src/frontend/pmpi/next.hpp
src_libgpuio_la_LIBADD = src/libgpuio-core.la $(MPI_LIBS) -ldl
src_libgpuio_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/frontend/pmpi/exports.map $(BESIDE_CORE)
src_libgpuio_la_LDFLAGS += $(SONAME_VERSION)

EXTRA_DIST += src/api/exports.map src/frontend/pmpi/exports.map
