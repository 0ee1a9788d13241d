#include "core/staging.h"

#include <cstdio>

#include "file/open_files.hpp"
#include "source/mover.hpp"
#include "support/hints_file.hpp"
#include "support/immortal.hpp"
#include "transfer/job.hpp"

struct gpuio_buffer {
  gpuio::Buffer bytes;
};

struct gpuio_window {
  gpuio::Pool::Lease block;
};

namespace gpuio {
namespace {

constexpr Bytes kScratch = 8 * kMiB;

const Settings& settings() {
  static const Settings of_process = settings_of_process();
  return of_process;
}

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

int gpuio_core_serves(MPI_File file) { return gpuio::find_open_file(file) != nullptr ? 1 : 0; }

size_t gpuio_core_hdf5_window() { return gpuio::settings().hdf5_window; }

int gpuio_core_buffer_of_boxes(const void* base, const gpuio_box* boxes, size_t count,
                               gpuio_buffer** buffer, gpuio_reason* reason) {
  return explained(reason, [&] {
    gpuio::any_driver_loaded();
    gpuio::ListBuilder list(gpuio::Layout::Parts::one_object);
    for (const gpuio_box* box = boxes; box != boxes + count; ++box) {
      list.add(gpuio::Layout::run(box->width)
                   .repeated(box->rows, box->row_step)
                   .repeated(box->slices, box->slice_step)
                   .shifted(box->offset));
    }
    *buffer = new gpuio_buffer{{base, list.finish()}};
  });
}

int gpuio_core_buffer_of_type(const void* base, MPI_Count count, MPI_Datatype type,
                              gpuio_buffer** buffer, gpuio_reason* reason) {
  return explained(reason, [&] {
    gpuio::any_driver_loaded();
    *buffer = new gpuio_buffer{gpuio::Memory::of(base, count, type).buffer};
  });
}

int gpuio_core_buffer_on_device(const gpuio_buffer* buffer) {
  return buffer->bytes.device() != nullptr ? 1 : 0;
}

void gpuio_core_buffer_free(gpuio_buffer* buffer) { delete buffer; }

int gpuio_core_window_take(const void* address, size_t size, gpuio_window** window, void** data,
                           gpuio_reason* reason) {
  return explained(reason, [&] {
    *window = new gpuio_window{gpuio::immortal<gpuio::Pool>().take(
        gpuio::device_at(address), static_cast<gpuio::Bytes>(size), gpuio::settings().max_pinned)};
    *data = (*window)->block->data();
  });
}

void gpuio_core_window_give_back(gpuio_window* window) { delete window; }

int gpuio_core_copy(gpuio_direction direction, const gpuio_buffer* buffer, int64_t from,
                    int64_t size, gpuio_window* window, size_t at, gpuio_reason* reason) {
  using gpuio::Direction;
  return explained(reason, [&] {
    const gpuio::Pool::Block& block = *window->block;
    if (from < 0 || size < 0 || size > buffer->bytes.layout().size() - from ||
        size > block.size - static_cast<gpuio::Bytes>(at)) {
      throw gpuio::Error(gpuio::Cause::internal, "a copy does not fit its buffer or its window");
    }
    const gpuio::Device* device = buffer->bytes.device();
    const bool pinned = device != nullptr && block.domain == device->traits().pin_domain;
    gpuio::Mover mover(buffer->bytes, direction == GPUIO_WRITE ? Direction::write : Direction::read,
                       {gpuio::settings().sync, gpuio::settings().max_pinned, gpuio::kScratch, true,
                        pinned, gpuio::settings().kernel});
    mover.start({from, from + size}, block.data() + at);
    mover.finish();
  });
}
