#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "device/device.hpp"
#include "support/pages.hpp"

namespace gpuio {

// What the process has pinned on top of the cap, for write-behind.
inline std::atomic<Bytes> pinned_beside_pool{0};

// The process's bounce buffers. Pinning is slow and unpinning waits for running kernels, so they
// are kept for reuse. Taking one never waits for another thread, which could be in a collective.
class Pool {
 public:
  struct Block {
    Bytes size = 0;
    const void* domain = nullptr;  // Null if it is not pinned.
    std::unique_ptr<PinnedMemory> pinned;
    Pages pageable;

    std::byte* data() const { return pinned ? pinned->data() : pageable.get(); }
  };

  struct Return {
    Pool* pool = nullptr;
    void operator()(Block* block) const noexcept { pool->keep(std::unique_ptr<Block>(block)); }
  };
  using Lease = std::unique_ptr<Block, Return>;

  // At least `size` bytes, pinned for `device` unless there is none, it refuses, or the process
  // would then have more than `cap` bytes pinned.
  Lease take(Device* device, Bytes size, Bytes cap);

  // Pins memory that is not the pool's, under the same cap. Null if it cannot.
  struct Unpin {
    Pool* pool;
    void operator()(Block* block) const noexcept { pool->discard(std::unique_ptr<Block>(block)); }
  };
  using Registration = std::unique_ptr<Block, Unpin>;
  Registration pin_in_place(Device& device, std::byte* data, Bytes size, Bytes cap);

  Bytes pinned_bytes() const;
  void note_peak() const;  // For the statistics.

  // Frees the buffers that are not in use.
  void release();

 private:
  using Blocks = std::vector<std::unique_ptr<Block>>;

  std::unique_ptr<Block> reuse(const void* domain, Bytes size);
  std::unique_ptr<Block> pin(Device& device, std::byte* in_place, Bytes size, Bytes cap);
  void discard(std::unique_ptr<Block> block);
  void keep(std::unique_ptr<Block> block) noexcept;

  mutable std::mutex mutex_;
  Blocks idle_;
  Bytes pinned_ = 0;
};

}  // namespace gpuio
