#include "api/staging.h"

#include <cstdio>

#include "api/core.h"
#include "api/library_file.hpp"
#include "api/lifetime.hpp"
#include "file/open_files.hpp"
#include "file/thread_order.hpp"
#include "independent/job.hpp"
#include "layout/convert.hpp"
#include "layout/walk.hpp"
#include "memory/mover.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"
#include "support/pages.hpp"

struct gpuio_buffer {
  gpuio::Buffer bytes;
};

struct gpuio_library_file : gpuio::LibraryFile {
  using LibraryFile::LibraryFile;
};

struct gpuio_window {
  gpuio::Pool::Lease block;
};

namespace gpuio {
namespace {

template <class Body>
int explained(gpuio_reason* reason, Body body) {
  std::optional<Failure> failure;
  attempt(failure, body);
  if (!failure) return 0;
  std::snprintf(reason->text, sizeof reason->text, "%s", failure->message().c_str());
  return failure->error_class();
}

Device* device_at(const void* address) {
  const auto allocation = any_driver_loaded() ? locate(address_of(address)) : std::nullopt;
  return allocation ? allocation->device : nullptr;
}

LibraryFile& file_or_process(gpuio_library_file* site) {
  return site != nullptr ? *site : LibraryFile::of_process();
}

Layout layout_of(const gpuio_box& box) {
  if (box.rows == 1 && box.slices == 1) return Layout::run(box.width).shifted(box.offset);
  return Layout::run(box.width)
      .repeated(box.rows, box.row_step)
      .repeated(box.slices, box.slice_step)
      .shifted(box.offset);
}

Layout layout_of(const gpuio_box* boxes, size_t count) {
  if (count == 1) return layout_of(*boxes);
  ListBuilder list(Layout::Parts::one_object);
  for (size_t i = 0; i < count; ++i) list.add(layout_of(boxes[i]));
  return list.finish();
}

bool is_whole(const gpuio_part& part) {
  return part.packed.width == part.buffer->bytes.layout().size() &&
         part.packed.rows * part.packed.slices == 1 && part.packed.offset == 0;
}

void add_part(ListBuilder& list, Address base, const gpuio_part& part) {
  const Layout layout = part.buffer->bytes.layout().shifted(part.buffer->bytes.base() - base);
  const Layout packed = layout_of(part.packed);
  if (packed.size() > 0 && !Range{0, layout.size()}.contains(packed.bounds()))
    throw Error(Cause::internal, "a part does not fit its buffer");
  if (is_whole(part)) return list.add(layout);
  if (layout.contiguous()) return list.add(packed.shifted(layout.origin()));
  for_each_piece(packed, {0, packed.size()}, [&](const Piece& row) {
    for_each_piece(layout, {row.at, row.at + row.width},
                   [&](const Piece& run) { list.add(Layout::run(run.width).shifted(run.at)); });
  });
}

Buffer buffer_of(const gpuio_part* parts, size_t count) {
  if (count == 1 && is_whole(*parts)) return parts->buffer->bytes;
  const bool one = std::all_of(parts, parts + count, [&](const gpuio_part& part) {
    return part.buffer == parts->buffer && !part.buffer->bytes.layout().separable();
  });
  ListBuilder list(one ? Layout::Parts::one_object : Layout::Parts::separate);
  const Address base = parts->buffer->bytes.base();
  for (size_t i = 0; i < count; ++i) add_part(list, base, parts[i]);
  return {pointer_to(base), list.finish()};
}

}  // namespace
}  // namespace gpuio

using gpuio::explained;

int gpuio_core_on_device(const void* address) {
  try {
    return gpuio::any_driver_loaded() && gpuio::locate(gpuio::address_of(address)) ? 1 : 0;
  } catch (const std::exception&) {
    return 1;  // The driver has failed, and only for memory that the CPU cannot read.
  }
}

int gpuio_core_cpu_can_read(const void* address) {
  return gpuio_core_on_device(address) == 0 || gpuio::cpu_can_read(gpuio::address_of(address));
}

int gpuio_core_serves(MPI_File file) { return gpuio::find_open_file(file) != nullptr ? 1 : 0; }

int gpuio_core_buffer_of_boxes(const void* base, const gpuio_box* boxes, size_t count,
                               gpuio_buffer** buffer, gpuio_reason* reason) {
  return explained(reason, [&] {
    gpuio::any_driver_loaded();
    *buffer = new gpuio_buffer{{base, gpuio::layout_of(boxes, count)}};
  });
}

int gpuio_core_buffer_of_type(const void* base, MPI_Count count, MPI_Datatype type,
                              gpuio_buffer** buffer, gpuio_reason* reason) {
  return explained(reason, [&] {
    gpuio::any_driver_loaded();
    *buffer = new gpuio_buffer{gpuio::Memory::of(base, count, type).buffer};
  });
}

int gpuio_core_buffer_of_parts(const gpuio_part* parts, size_t count, gpuio_buffer** buffer,
                               gpuio_reason* reason) {
  return explained(reason, [&] { *buffer = new gpuio_buffer{gpuio::buffer_of(parts, count)}; });
}

int gpuio_core_buffer_on_device(const gpuio_buffer* buffer) {
  return buffer->bytes.device() != nullptr ? 1 : 0;
}

void gpuio_core_buffer_free(gpuio_buffer* buffer) { delete buffer; }

int gpuio_core_window_take(const void* address, size_t size, gpuio_window** window, void** data,
                           gpuio_reason* reason) {
  return explained(reason, [&] {
    *window = new gpuio_window{gpuio::immortal<gpuio::Pool>().take(
        gpuio::device_at(address), static_cast<gpuio::Bytes>(size),
        gpuio::LibraryFile::of_process().settings().max_pinned)};
    *data = (*window)->block->data();
  });
}

void gpuio_core_window_give_back(gpuio_window* window) { delete window; }

gpuio_library_file* gpuio_core_library_file_of(MPI_File file) {
  if (gpuio::find_open_file(file) == nullptr) return nullptr;
  return gpuio::must_allocate([&] { return new gpuio_library_file(file); });
}

int gpuio_core_library_file_open(MPI_Comm comm, unsigned earlier_opens, const char* name,
                                 MPI_Info info, gpuio_library_file** site, gpuio_reason* reason) {
  const bool opened = name != nullptr && gpuio_core_opens() != earlier_opens;
  return explained(reason, [&] {
    *site = new gpuio_library_file(comm, opened ? gpuio::last_opened() : MPI_FILE_NULL, name, info);
  });
}

void gpuio_core_library_file_close(gpuio_library_file* site) {
  gpuio_reason unused;
  explained(&unused, [&] { site->close(); });
  delete site;
}

int gpuio_core_vote(gpuio_library_file* site, int64_t* values, int code, const char* failure,
                    gpuio_reason* reason) {
  return explained(reason, [&] {
    std::optional<gpuio::Failure> own;
    if (code != 0) gpuio::attempt(own, [&] { throw gpuio::Failure(code, failure); });
    gpuio::file_or_process(site).agree(values, own);
  });
}

int gpuio_core_defers(gpuio_library_file* site) {
  if (site == nullptr) return gpuio::any_file_defers ? 1 : 0;
  const gpuio::File* file = site->file();
  return file != nullptr && file->defers_since_open ? 1 : 0;
}

int gpuio_core_library_file_drain(gpuio_library_file* site, gpuio_reason* reason) {
  return explained(reason, [&] {
    if (gpuio::File* file = site->file()) gpuio::drain_from(*file, 0);
  });
}

size_t gpuio_core_window_size(gpuio_library_file* site, gpuio_round kind) {
  return gpuio::file_or_process(site).window_size(kind);
}

int gpuio_core_stage(gpuio_library_file* site, const gpuio_windows* windows, gpuio_window_call call,
                     void* self, gpuio_reason* reason) {
  return explained(reason, [&] {
    gpuio::file_or_process(site).stage(windows->buffer->bytes, *windows,
                                       [&](std::byte* window) { return call(self, window) == 0; });
  });
}

void gpuio_core_tie_thread(const char* api, void* stream_or_event) {
  gpuio::thread_order = {api, stream_or_event};
}

void gpuio_core_swap(void* words, size_t width, size_t count) {
  auto* bytes = static_cast<std::byte*>(words);
  gpuio::swap_bytes(static_cast<gpuio::Bytes>(width), bytes, bytes,
                    static_cast<gpuio::Bytes>(count));
}

void gpuio_core_narrow(const void* doubles, void* floats, size_t count) {
  gpuio::narrow_doubles(static_cast<const std::byte*>(doubles), static_cast<std::byte*>(floats),
                        static_cast<gpuio::Bytes>(count), gpuio::ByteOrder::native);
}

void gpuio_core_widen(const void* floats, void* doubles, size_t count) {
  gpuio::widen_floats(static_cast<const std::byte*>(floats), static_cast<std::byte*>(doubles),
                      static_cast<gpuio::Bytes>(count), gpuio::ByteOrder::native);
}
