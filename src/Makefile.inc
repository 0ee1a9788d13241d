# The last two save a tenth of what a 4 KiB host call pays for gpuio. The thread-local variables are
# few enough for the room that glibc keeps for libraries loaded late.
LIBRARY_CXXFLAGS = $(AM_CXXFLAGS) -fvisibility=hidden -fvisibility-inlines-hidden -fno-plt \
  -ftls-model=initial-exec
# A door finds the core in its own folder, wherever that is installed.
BESIDE_CORE = -Wl,-rpath,'$$ORIGIN'

# The core without its C interface, so that the unit tests can link it too.
noinst_LTLIBRARIES += src/libinternal.la
src_libinternal_la_CPPFLAGS = $(AM_CPPFLAGS)
src_libinternal_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libinternal_la_LIBADD = $(MPI_LIBS) -ldl
src_libinternal_la_SOURCES = \
  src/collective/collective.cpp \
  src/collective/collective.hpp \
  src/collective/delegate.cpp \
  src/collective/delegate.hpp \
  src/collective/native/aggregator.cpp \
  src/collective/native/aggregator.hpp \
  src/collective/native/board.cpp \
  src/collective/native/board.hpp \
  src/collective/native/exchange.cpp \
  src/collective/native/exchange.hpp \
  src/collective/native/gpu_aware.hpp \
  src/collective/native/member.cpp \
  src/collective/native/member.hpp \
  src/collective/native/native.cpp \
  src/collective/native/native.hpp \
  src/collective/native/outbox.cpp \
  src/collective/native/outbox.hpp \
  src/collective/native/plan.cpp \
  src/collective/native/plan.hpp \
  src/collective/native/schedule.cpp \
  src/collective/native/schedule.hpp \
  src/collective/native/shares.cpp \
  src/collective/native/shares.hpp \
  src/collective/native/window.cpp \
  src/collective/native/window.hpp \
  src/collective/survey.cpp \
  src/collective/survey.hpp \
  src/core/dispatch.cpp \
  src/core/dispatch.hpp \
  src/file/file.cpp \
  src/file/file.hpp \
  src/file/group.cpp \
  src/file/group.hpp \
  src/file/hints.cpp \
  src/file/hints.hpp \
  src/file/neighbours.cpp \
  src/file/neighbours.hpp \
  src/file/open_files.cpp \
  src/file/open_files.hpp \
  src/file/plain_hints.cpp \
  src/file/plain_hints.hpp \
  src/file/substitute_view.cpp \
  src/file/substitute_view.hpp \
  src/file/summary.cpp \
  src/file/summary.hpp \
  src/file/tie.hpp \
  src/file/view.cpp \
  src/file/view.hpp \
  src/layout/arrays.cpp \
  src/layout/arrays.hpp \
  src/layout/contents.cpp \
  src/layout/contents.hpp \
  src/layout/datatype.cpp \
  src/layout/datatype.hpp \
  src/layout/external32.cpp \
  src/layout/external32.hpp \
  src/layout/layout.cpp \
  src/layout/layout.hpp \
  src/layout/plain_filetype.cpp \
  src/layout/plain_filetype.hpp \
  src/layout/predefined.cpp \
  src/layout/predefined.hpp \
  src/layout/signature.cpp \
  src/layout/signature.hpp \
  src/layout/type_cache.cpp \
  src/layout/walk.cpp \
  src/layout/walk.hpp \
  src/layout/wire.cpp \
  src/layout/wire.hpp \
  src/pipeline/independent.cpp \
  src/pipeline/independent.hpp \
  src/pipeline/job.cpp \
  src/pipeline/job.hpp \
  src/pipeline/order.cpp \
  src/pipeline/order.hpp \
  src/pipeline/pipeline.cpp \
  src/pipeline/pipeline.hpp \
  src/pipeline/pointer_claim.hpp \
  src/pipeline/small.cpp \
  src/pipeline/small.hpp \
  src/pipeline/stage.cpp \
  src/pipeline/stage.hpp \
  src/request/background.cpp \
  src/request/background.hpp \
  src/request/nonblocking_collective.cpp \
  src/request/nonblocking_collective.hpp \
  src/request/polling.cpp \
  src/request/polling.hpp \
  src/request/request.cpp \
  src/request/request.hpp \
  src/request/workers.cpp \
  src/request/workers.hpp \
  src/staging/buffer.cpp \
  src/staging/buffer.hpp \
  src/staging/host_copy.hpp \
  src/staging/mover.cpp \
  src/staging/mover.hpp \
  src/staging/pool.cpp \
  src/staging/pool.hpp \
  src/staging/shared_buffer.cpp \
  src/staging/shared_buffer.hpp \
  src/staging/spans.cpp \
  src/staging/spans.hpp \
  src/storage/descriptor.cpp \
  src/storage/descriptor.hpp \
  src/storage/descriptor_storage.cpp \
  src/storage/descriptor_storage.hpp \
  src/storage/file_ops.h \
  src/storage/mpi_file.cpp \
  src/storage/mpi_file.hpp \
  src/storage/storage.hpp \
  src/support/backoff.hpp \
  src/support/box.hpp \
  src/support/bytes.hpp \
  src/support/error.cpp \
  src/support/error.hpp \
  src/support/failure.cpp \
  src/support/failure.hpp \
  src/support/function_ref.hpp \
  src/support/hints_file.cpp \
  src/support/hints_file.hpp \
  src/support/immortal.hpp \
  src/support/insist.hpp \
  src/support/nvtx.cpp \
  src/support/nvtx.hpp \
  src/support/pages.cpp \
  src/support/pages.hpp \
  src/support/parse.cpp \
  src/support/parse.hpp \
  src/support/settings.cpp \
  src/support/settings.hpp \
  src/support/shared_library.cpp \
  src/support/shared_library.hpp \
  src/support/statistics.cpp \
  src/support/statistics.hpp \
  src/support/timed.cpp \
  src/support/timed.hpp \
  src/support/timeline.cpp \
  src/support/timeline.hpp
include src/device/Makefile.inc
include src/direct/Makefile.inc
include src/kernel/Makefile.inc

lib_LTLIBRARIES += src/libgpuio-core.la
src_libgpuio_core_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_core_la_SOURCES = src/core/core.cpp src/core/core.h \
  src/core/staging.cpp src/core/staging.h
src_libgpuio_core_la_LIBADD = src/libinternal.la
src_libgpuio_core_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/core/exports.map
src_libgpuio_core_la_LDFLAGS += $(SONAME_VERSION)

pkginclude_HEADERS += include/gpuio/gpuio.h
lib_LTLIBRARIES += src/libgpuio.la
src_libgpuio_la_CXXFLAGS = $(LIBRARY_CXXFLAGS)
src_libgpuio_la_SOURCES = \
  src/pmpi/api.cpp \
  src/pmpi/data_calls.cpp \
  src/pmpi/file_calls.cpp \
  src/pmpi/handles.cpp \
  src/pmpi/handles.hpp \
  src/pmpi/mpi_ops.cpp \
  src/pmpi/mpi_ops.hpp \
  src/pmpi/next.cpp \
  src/pmpi/next.hpp
src_libgpuio_la_LIBADD = src/libgpuio-core.la $(MPI_LIBS) -ldl
src_libgpuio_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/pmpi/exports.map $(BESIDE_CORE)
src_libgpuio_la_LDFLAGS += $(SONAME_VERSION)

EXTRA_DIST += src/core/exports.map src/pmpi/exports.map
