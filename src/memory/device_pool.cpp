#include "memory/device_pool.hpp"

#include <algorithm>

namespace gpuio {

DevicePool::Lease DevicePool::take(Device& device, Bytes size, Bytes budget) {
  const Bytes most = room(budget);
  if (size > most) return nullptr;
  size = round_up(size, DeviceMemory::kUnit);
  // A small user of a large block would keep the room from others.
  while (auto block = reuse(device, size, std::min(2 * size, most))) {
    if (block->memory->intact()) return {block.release(), Return{this}};
    discard(std::move(block));
  }
  auto block = std::make_unique<Block>(Block{&device, size, nullptr});
  if (!reserve(size, budget)) return nullptr;
  try {
    block->memory = device.allocate(size);
  } catch (...) {
    discard(std::move(block));
    throw;
  }
  if (block->memory) return {block.release(), Return{this}};
  discard(std::move(block));
  return nullptr;
}

Bytes DevicePool::room(Bytes budget) const {
  const std::lock_guard lock(mutex_);
  return round_down(std::max<Bytes>(budget - (held_ - idle_bytes_), 0), DeviceMemory::kUnit);
}

std::unique_ptr<DevicePool::Block> DevicePool::reuse(const Device& device, Bytes size, Bytes most) {
  const std::lock_guard lock(mutex_);
  auto best = idle_.end();
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    const bool fits =
        (*block)->device == &device && (*block)->size >= size && (*block)->size <= most;
    if (fits && (best == idle_.end() || (*block)->size < (*best)->size)) best = block;
  }
  if (best == idle_.end()) return nullptr;
  auto block = std::move(*best);
  idle_.erase(best);
  idle_bytes_ -= block->size;
  return block;
}

// Frees the oldest idle blocks until there is room.
bool DevicePool::reserve(Bytes size, Bytes budget) {
  std::unique_lock lock(mutex_);
  while (held_ + size > budget) {
    if (idle_.empty()) return false;
    auto oldest = std::move(idle_.front());
    idle_.erase(idle_.begin());
    idle_bytes_ -= oldest->size;
    lock.unlock();
    discard(std::move(oldest));
    lock.lock();
  }
  held_ += size;
  return true;
}

void DevicePool::discard(std::unique_ptr<Block> block) {
  block->memory.reset();
  const std::lock_guard lock(mutex_);
  held_ -= block->size;
}

void DevicePool::keep(std::unique_ptr<Block> block) noexcept {
  try {
    const std::lock_guard lock(mutex_);
    idle_.emplace_back();
    idle_bytes_ += block->size;
    idle_.back() = std::move(block);
  } catch (const std::bad_alloc&) {
    discard(std::move(block));
  }
}

void DevicePool::release() {
  std::vector<std::unique_ptr<Block>> idle;
  {
    const std::lock_guard lock(mutex_);
    idle.swap(idle_);
    idle_bytes_ = 0;
  }
  for (auto& block : idle) discard(std::move(block));
}

}  // namespace gpuio
