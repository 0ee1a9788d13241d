// The application's memory, which the CPU may be unable to touch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "frontend/common/elements.hpp"
#include "frontend/common/library_file.hpp"

namespace gpuio::wrapper {

inline bool on_device(const void* address) { return gpuio_core_on_device(address) != 0; }

// Checks the arrays that describe a selection, which a library reads on the CPU. They mostly share
// a page with each other or with the stack, and the driver is then not asked.
class Indices {
 public:
  void check(const void* array) {
    if (array == nullptr || page_of(array) == readable_) return;
    if (gpuio_core_cpu_can_read(array) == 0) {
      throw Failure(kInvalid,
                    "an array of starts, counts, strides or steps is in device memory; only the "
                    "data may be");
    }
    readable_ = page_of(array);
  }

 private:
  static uintptr_t page_of(const void* address) {
    return reinterpret_cast<uintptr_t>(address) >> 12;
  }

  uintptr_t readable_ = page_of(__builtin_frame_address(0));
};

// Bytes in host or device memory, in packed order. Each constructor throws if they overrun an
// allocation on the device.
class Memory {
 public:
  Memory(const void* base, Index size) {
    const gpuio_box box = run(0, size);
    make(gpuio_core_buffer_of_boxes, base, &box, 1);
  }
  Memory(const void* base, const std::vector<gpuio_box>& boxes) {
    make(gpuio_core_buffer_of_boxes, base, boxes.data(), boxes.size());
  }
  Memory(const void* base, int64_t count, MPI_Datatype type) {
    make(gpuio_core_buffer_of_type, base, count, type);
  }
  explicit Memory(const std::vector<gpuio_part>& parts) {
    make(gpuio_core_buffer_of_parts, parts.data(), parts.size());
  }

  gpuio_buffer* handle() const { return buffer_.get(); }

 private:
  template <class Make, class... Arguments>
  void make(Make function, Arguments... arguments) {
    gpuio_buffer* buffer = nullptr;
    gpuio_reason reason;
    check(function(arguments..., &buffer, &reason), kInvalid, reason);
    buffer_.reset(buffer);
  }

  std::unique_ptr<gpuio_buffer, void (*)(gpuio_buffer*)> buffer_{nullptr, gpuio_core_buffer_free};
};

}  // namespace gpuio::wrapper
