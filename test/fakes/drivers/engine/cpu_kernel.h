// The CPU's build of the kernel's source.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "../../../../src/kernel/indexing.hpp"

namespace softgpu {

// `memory` has load(address, to, size) and store(address, from, size).
template <class Memory>
struct CpuKernelMemory {
  const std::array<uintptr_t, 3>& pointers;
  const Memory& memory;

  gpuio::kernel::Entry entry(unsigned row) const {
    gpuio::kernel::Entry found{};
    memory.load(pointers[2] + row * sizeof found, &found, sizeof found);
    return found;
  }

  uint64_t load(bool packed, int64_t offset, unsigned size) const {
    uint64_t bits = 0;
    memory.load(pointers.at(packed ? 1 : 0) + offset, &bits, size);
    return bits;
  }

  void store(bool packed, int64_t offset, unsigned size, uint64_t bits) const {
    memory.store(pointers.at(packed ? 1 : 0) + offset, &bits, size);
  }
};

// Backwards, since a GPU promises no order.
template <class Memory>
void run_on_cpu(const std::array<uintptr_t, 3>& pointers, const void* structure, size_t threads,
                const Memory& memory) {
  gpuio::kernel::Work work{};
  std::memcpy(&work, structure, sizeof work);
  while (threads-- > 0) {
    gpuio::kernel::run_thread(work, static_cast<unsigned>(threads),
                              CpuKernelMemory<Memory>{pointers, memory});
  }
}

}  // namespace softgpu
