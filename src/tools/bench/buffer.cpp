#include "tools/bench/buffer.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <new>

namespace gpuio::bench {
namespace {

tools::Memory allocate_pages(std::size_t size) {
  void* address = nullptr;
  if (posix_memalign(&address, sysconf(_SC_PAGESIZE), size) != 0) throw std::bad_alloc();
  return {static_cast<std::byte*>(address), [](std::byte* memory) { std::free(memory); }};
}

}  // namespace

Buffer::Buffer(tools::AppGpu* gpu, std::size_t size)
    : gpu_(gpu),
      size_(size),
      memory_(gpu != nullptr ? gpu->allocate_device(size) : allocate_pages(size)) {}

void Buffer::transfer(Direction direction, std::size_t start, std::byte* host,
                      std::size_t bytes) const {
  const bool writing = direction == Direction::kWrite;
  std::byte* part = data() + start;
  if (gpu_ == nullptr) {
    std::memcpy(writing ? part : host, writing ? host : part, bytes);
  } else {
    gpu_->copy(writing ? tools::Copy::kToDevice : tools::Copy::kToHost, host, part, bytes);
    gpu_->synchronize();
  }
}

}  // namespace gpuio::bench
