#include "pnetcdf/memory.hpp"

#include <algorithm>
#include <cstring>

#include "pnetcdf/element.hpp"
#include "pnetcdf/status.hpp"

namespace gpuio::pnetcdf {
namespace {

void check(int error_class, int status, const gpuio_reason& reason) {
  if (error_class != 0)
    throw Failure(error_class == MPI_ERR_NO_MEM ? NC_ENOMEM : status, reason.text);
}

const void* first_byte(const void* address, MPI_Datatype type) {
  MPI_Count lower = 0;
  MPI_Count extent = 0;
  PMPI_Type_get_true_extent_x(type, &lower, &extent);
  return reinterpret_cast<const void*>(reinterpret_cast<intptr_t>(address) + lower);
}

}  // namespace

bool on_device(const Data& data) {
  if (!data.typed && data.type != MPI_DATATYPE_NULL) {
    if (data.count == 0 || size_of(data.type) == 0) return false;
    if (data.count > 0 && !is_predefined(data.type)) {
      gpuio_buffer* buffer = nullptr;
      gpuio_reason reason;
      if (gpuio_core_buffer_of_type(data.address, data.count, data.type, &buffer, &reason) == 0) {
        const bool found = gpuio_core_buffer_on_device(buffer) != 0;
        gpuio_core_buffer_free(buffer);
        return found;
      }
      if (gpuio_core_on_device(first_byte(data.address, data.type)) != 0) return true;
    }
  }
  return gpuio_core_on_device(data.address) != 0;
}

Window::Window(const void* near, MPI_Offset size) : window_(nullptr, gpuio_core_window_give_back) {
  gpuio_window* window = nullptr;
  gpuio_reason reason;
  check(gpuio_core_window_take(near, static_cast<size_t>(size), &window, &data_, &reason),
        NC_ENOMEM, reason);
  window_.reset(window);
}

Memory::Memory(const void* address, MPI_Offset count, MPI_Datatype type)
    : buffer_(nullptr, gpuio_core_buffer_free), near_(first_byte(address, type)) {
  gpuio_buffer* buffer = nullptr;
  gpuio_reason reason;
  check(gpuio_core_buffer_of_type(address, count, type, &buffer, &reason), NC_EINVAL, reason);
  buffer_.reset(buffer);
}

void Memory::copy(gpuio_direction direction, MPI_Offset from, MPI_Offset size,
                  const Window& window) const {
  gpuio_reason reason;
  check(gpuio_core_copy(direction, buffer_.get(), from, size, window.handle(), 0, &reason),
        direction == GPUIO_WRITE ? NC_EWRITE : NC_EREAD, reason);
}

void Memory::copy(gpuio_direction direction, std::vector<std::byte>& host) const {
  const auto total = static_cast<MPI_Offset>(host.size());
  if (total == 0) return;
  const Window bounce = window(std::min(total, kWindowBytes));
  for (MPI_Offset from = 0; from < total; from += kWindowBytes) {
    const MPI_Offset size = std::min(total - from, kWindowBytes);
    if (direction == GPUIO_READ) std::memcpy(bounce.data(), host.data() + from, size);
    copy(direction, from, size, bounce);
    if (direction == GPUIO_WRITE) std::memcpy(host.data() + from, bounce.data(), size);
  }
}

}  // namespace gpuio::pnetcdf
