#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "device/device.hpp"

namespace gpuio {

// Device memory of gpuio's own, within a budget. It is taken when first needed and then kept for
// reuse, since freeing it waits for the application's kernels.
class DevicePool {
 public:
  struct Block {
    Device* device = nullptr;
    Bytes size = 0;
    std::unique_ptr<DeviceMemory> memory;
  };

  struct Return {
    DevicePool* pool = nullptr;
    void operator()(Block* block) const noexcept { pool->keep(std::unique_ptr<Block>(block)); }
  };
  using Lease = std::unique_ptr<Block, Return>;

  // Null if the driver refuses, or if the pool would then hold more than `budget` bytes.
  Lease take(Device& device, Bytes size, Bytes budget);

  // The largest size for which the budget has room now.
  Bytes room(Bytes budget) const;

  // Frees the blocks that are not in use.
  void release();

 private:
  std::unique_ptr<Block> reuse(const Device& device, Bytes size, Bytes most);
  bool reserve(Bytes size, Bytes budget);
  void discard(std::unique_ptr<Block> block);
  void keep(std::unique_ptr<Block> block) noexcept;

  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> idle_;
  Bytes idle_bytes_ = 0;
  Bytes held_ = 0;  // In use or idle.
};

}  // namespace gpuio
