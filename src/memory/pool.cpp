#include "memory/pool.hpp"

#include <algorithm>

#include "support/timed.hpp"

namespace gpuio {
namespace {

constexpr Bytes kSmallestBlock = 64 * kKiB;
constexpr Bytes kMostIdlePageable = 16 * kMiB;

// Few distinct sizes, so that calls of slowly growing size do not pin a block each.
Bytes size_class(Bytes size) {
  Bytes rounded = kSmallestBlock;
  while (rounded < size && rounded < 16 * kMiB) rounded *= 2;
  return round_up(size, rounded);
}

}  // namespace

Pool::Lease Pool::take(Device* device, Bytes size, Bytes cap) {
  std::unique_ptr<Block> block;
  if (device != nullptr) {
    while ((block = reuse(device->traits().pin_domain, size)) && !block->pinned->intact()) {
      discard(std::move(block));
    }
    if (!block) {
      // Under a small cap, the slack of a size class is room that a second buffer may need.
      block = pin(*device, nullptr,
                  size_class(size) <= cap / 2 ? size_class(size) : round_up(size, kPage), cap);
    }
  }
  note_peak();
  if (!block && device != nullptr)
    because("not pinned: gpuio_max_pinned is reached, or the driver refuses");
  if (!block) block = reuse(nullptr, size);
  if (!block) {
    block = std::make_unique<Block>();
    block->size = size_class(size);
    block->pageable = allocate_pages(block->size);
  }
  return {block.release(), Return{this}};
}

std::unique_ptr<Pool::Block> Pool::reuse(const void* domain, Bytes size) {
  const std::lock_guard lock(mutex_);
  auto best = idle_.end();
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    const bool fits = (*block)->domain == domain && (*block)->size >= size;
    if (fits && (best == idle_.end() || (*block)->size < (*best)->size)) best = block;
  }
  if (best == idle_.end()) return nullptr;
  auto block = std::move(*best);
  idle_.erase(best);
  return block;
}

Pool::Registration Pool::pin_in_place(Device& device, std::byte* data, Bytes size, Bytes cap) {
  return {pin(device, data, size, cap).release(), Unpin{this}};
}

std::unique_ptr<Pool::Block> Pool::pin(Device& device, std::byte* in_place, Bytes size, Bytes cap) {
  const Timed timed(Phase::device);
  auto block = std::make_unique<Block>();
  block->size = size;
  block->domain = device.traits().pin_domain;

  std::unique_lock lock(mutex_);
  Bytes in_use = pinned_;
  for (const auto& idle : idle_) in_use -= idle->pinned ? idle->size : 0;
  if (in_use + block->size > cap) return nullptr;
  while (pinned_ + block->size > cap) {
    const auto oldest = std::find_if(idle_.begin(), idle_.end(),
                                     [](const auto& idle) { return idle->pinned != nullptr; });
    if (oldest == idle_.end()) return nullptr;
    auto evicted = std::move(*oldest);
    idle_.erase(oldest);
    lock.unlock();
    discard(std::move(evicted));
    lock.lock();
  }
  pinned_ += block->size;
  lock.unlock();

  try {
    block->pinned = in_place == nullptr ? device.pin(size) : device.pin_in_place(in_place, size);
  } catch (...) {
    discard(std::move(block));
    throw;
  }
  if (block->pinned) return block;
  discard(std::move(block));
  return nullptr;
}

void Pool::discard(std::unique_ptr<Block> block) {
  const Bytes counted = block->domain != nullptr ? block->size : 0;
  block.reset();
  const std::lock_guard lock(mutex_);
  pinned_ -= counted;
}

void Pool::keep(std::unique_ptr<Block> block) noexcept {
  try {
    const std::lock_guard lock(mutex_);
    if (block->pinned) return idle_.push_back(std::move(block));
    Bytes pageable = block->size;
    for (const auto& idle : idle_) pageable += idle->pinned ? 0 : idle->size;
    if (pageable <= kMostIdlePageable) idle_.push_back(std::move(block));
  } catch (const std::bad_alloc&) {
    discard(std::move(block));
  }
}

void Pool::note_peak() const {
  if (Statistics::current() != nullptr) note_pinned(pinned_bytes() + pinned_beside_pool);
}

Bytes Pool::pinned_bytes() const {
  const std::lock_guard lock(mutex_);
  return pinned_;
}

void Pool::release() {
  Blocks idle;
  {
    const std::lock_guard lock(mutex_);
    idle.swap(idle_);
  }
  for (auto& block : idle) discard(std::move(block));
}

}  // namespace gpuio
