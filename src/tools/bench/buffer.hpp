#pragma once

#include <cstddef>
#include <vector>

#include "tools/gpu/app_gpu.hpp"

namespace gpuio::bench {

using Bytes = std::vector<std::byte>;

// Different on every call and every rank.
Bytes random_bytes(std::size_t size);

// The application's array: in device memory, or page-aligned in host memory if `gpu` is null.
class Buffer {
 public:
  Buffer(tools::AppGpu* gpu, std::size_t size);

  std::byte* data() const { return memory_.get(); }

  // Returns the new contents.
  Bytes randomize();
  Bytes contents() const;

 private:
  tools::AppGpu* gpu_;
  std::size_t size_;
  tools::Memory memory_;
};

}  // namespace gpuio::bench
