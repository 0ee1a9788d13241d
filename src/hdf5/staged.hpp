#pragma once

#include <memory>
#include <stdexcept>
#include <vector>

#include "core/staging.h"

namespace gpuio::hdf5 {

inline bool on_device(const void* address) { return gpuio_core_on_device(address) != 0; }

// Bytes of a device buffer, and a window of host memory that they pass through.
class Staged {
 public:
  Staged(const void* base, const std::vector<gpuio_box>& boxes, size_t window_size) {
    gpuio_reason reason{};
    gpuio_buffer* buffer = nullptr;
    check(gpuio_core_buffer_of_boxes(base, boxes.data(), boxes.size(), &buffer, &reason), reason);
    buffer_.reset(buffer);
    gpuio_window* window = nullptr;
    check(gpuio_core_window_take(base, window_size, &window, &data_, &reason), reason);
    window_.reset(window);
  }

  static gpuio_box run(size_t offset, size_t size) {
    return {static_cast<int64_t>(offset), static_cast<int64_t>(size), 1, 0, 1, 0};
  }

  void* window() const { return data_; }

  // GPUIO_WRITE fills the window.
  void copy(gpuio_direction direction, size_t from, size_t size, size_t at) const {
    gpuio_reason reason{};
    check(gpuio_core_copy(direction, buffer_.get(), static_cast<int64_t>(from),
                          static_cast<int64_t>(size), window_.get(), at, &reason),
          reason);
  }

 private:
  static void check(int error, const gpuio_reason& reason) {
    if (error != 0) throw std::runtime_error(reason.text);
  }

  std::unique_ptr<gpuio_buffer, void (*)(gpuio_buffer*)> buffer_{nullptr, gpuio_core_buffer_free};
  std::unique_ptr<gpuio_window, void (*)(gpuio_window*)> window_{nullptr,
                                                                 gpuio_core_window_give_back};
  void* data_ = nullptr;
};

}  // namespace gpuio::hdf5
