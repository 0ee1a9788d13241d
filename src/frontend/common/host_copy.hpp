// Whole copies of the application's memory, for what a library must see in one piece.
#pragma once

#include "frontend/common/memory.hpp"

namespace gpuio::wrapper {

// `count` elements of the memory, and their copy, which holds them encoded.
struct HostElements {
  const Memory* memory;
  const Elements* elements;
  Index count;
  std::byte* host;
};

// A failed copy throws `failed`. The first returns false if a value cannot be encoded.
bool copy_to_host(const LibraryFile& file, const HostElements& part, int failed);
void copy_from_host(const LibraryFile& file, const std::vector<HostElements>& parts, int failed);

// Stands in for a buffer such as an attribute's. One that is in host memory already is not copied.
class HostCopy {
 public:
  HostCopy(const void* address, size_t size, int failed);

  void* data() { return memory_ ? host_.data() : const_cast<void*>(address_); }
  void copy_back();

 private:
  const void* address_;
  size_t size_;
  int failed_;
  std::optional<Memory> memory_;
  std::vector<std::byte> host_;
};

// Calls `with` on a host copy, and returns its status. A read is copied back unless it has failed.
int through_host(gpuio_direction direction, const void* address, size_t size, int failed,
                 FunctionRef<int(void*)> with);

}  // namespace gpuio::wrapper
