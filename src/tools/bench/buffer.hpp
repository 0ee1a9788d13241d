#pragma once

#include <cstddef>

#include "tools/bench/mpi.hpp"
#include "tools/gpu/app_gpu.hpp"

namespace gpuio::bench {

// The application's array: in device memory, or page-aligned in host memory if `gpu` is null.
class Buffer {
 public:
  Buffer(tools::AppGpu* gpu, std::size_t size);

  std::byte* data() const { return memory_.get(); }
  std::size_t size() const { return size_; }

  // Writes a part of the array from `host`, or reads it into `host`.
  void transfer(Direction direction, std::size_t start, std::byte* host, std::size_t bytes) const;

 private:
  tools::AppGpu* gpu_;
  std::size_t size_;
  tools::Memory memory_;
};

}  // namespace gpuio::bench
