// The application's memory, which the CPU may be unable to touch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "frontend/common/cutting.hpp"
#include "frontend/common/library_file.hpp"
#include "support/function_ref.hpp"

namespace gpuio::wrapper {

inline bool on_device(const void* address) { return gpuio_core_on_device(address) != 0; }

// Bytes in host or device memory, in packed order. Each constructor throws if they overrun an
// allocation on the device.
class Memory {
 public:
  Memory(const void* base, const std::vector<gpuio_box>& boxes);
  Memory(const void* base, int64_t count, MPI_Datatype type);
  explicit Memory(const std::vector<gpuio_part>& parts);

  gpuio_buffer* handle() const { return buffer_.get(); }

 private:
  template <class Make>
  void make(Make function);

  std::unique_ptr<gpuio_buffer, void (*)(gpuio_buffer*)> buffer_{nullptr, gpuio_core_buffer_free};
};

// Stands in for a buffer that a library must see whole, such as an attribute's. A buffer that is in
// host memory already is not copied.
class HostCopy {
 public:
  // A failed copy throws `failed`.
  HostCopy(const void* address, size_t size, int failed);

  void* data() { return memory_ ? host_.data() : const_cast<void*>(address_); }
  void copy_back() { copy(GPUIO_READ); }

 private:
  void copy(gpuio_direction direction);

  const void* address_;
  size_t size_;
  int failed_;
  std::optional<Memory> memory_;
  std::vector<std::byte> host_;
};

// Calls `with` on a host copy, and returns its status. A read is copied back unless it has failed.
int through_host(gpuio_direction direction, const void* address, size_t size, int failed,
                 FunctionRef<int(void*)> with);

// Stores the doubles at `from` as floats at `to`, which is `from` or lies apart, if all are finite
// and in range. Each library has its own rules for other values, so `from` then still holds
// doubles, though some may have been rounded to floats.
bool narrow_if_in_range(std::byte* from, std::byte* to, Index count);

}  // namespace gpuio::wrapper
