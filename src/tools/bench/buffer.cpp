#include "tools/bench/buffer.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>
#include <random>

namespace gpuio::bench {
namespace {

tools::Memory allocate_pages(std::size_t size) {
  void* address = nullptr;
  if (posix_memalign(&address, sysconf(_SC_PAGESIZE), size) != 0) throw std::bad_alloc();
  return {static_cast<std::byte*>(address), [](std::byte* memory) { std::free(memory); }};
}

}  // namespace

Bytes random_bytes(std::size_t size) {
  static std::mt19937_64 random(std::random_device{}());
  Bytes bytes(size);
  for (std::size_t done = 0; done < size; done += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[done], &word, std::min(sizeof word, size - done));
  }
  return bytes;
}

Buffer::Buffer(tools::AppGpu* gpu, std::size_t size)
    : gpu_(gpu),
      size_(size),
      memory_(gpu != nullptr ? gpu->allocate_device(size) : allocate_pages(size)) {}

Bytes Buffer::randomize() {
  Bytes bytes = random_bytes(size_);
  if (gpu_ == nullptr) {
    std::memcpy(data(), bytes.data(), size_);
  } else {
    gpu_->copy(tools::Copy::kToDevice, bytes.data(), data(), size_);
    gpu_->synchronize();
  }
  return bytes;
}

Bytes Buffer::contents() const {
  if (gpu_ == nullptr) return {data(), data() + size_};
  Bytes bytes(size_);
  gpu_->copy(tools::Copy::kToHost, bytes.data(), data(), size_);
  return bytes;
}

}  // namespace gpuio::bench
