#include "memory/arena.hpp"

#include <algorithm>
#include <map>

#include "memory/pool.hpp"
#include "support/immortal.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

constexpr Bytes kGranule = 64;

// An explicit cap bounds the budget and the bounce buffers together.
Bytes budget_of(const Settings& settings) {
  constexpr Bytes kForBounceBuffers = 16 * kMiB;
  const Bytes cap = settings.max_pinned;
  const Bytes left =
      settings.max_pinned_given ? cap - std::min(cap / 2, kForBounceBuffers) : kNoLimit;
  return round_down(std::min(settings.write_behind, left), kGranule);
}

struct Arena {
  Bytes size() const { return pages ? pages.get_deleter().size : 0; }

  void clear() {
    registration.reset();
    pinned.reset();
    pages.reset();
    domain = nullptr;
    cursor = 0;
  }

  bool pin_for(Device& device, const Settings& settings) {
    const PinnedMemory* held = registration ? registration->pinned.get() : pinned.get();
    if (held != nullptr && held->intact()) return domain == device.traits().pin_domain;
    const Timed timed(Phase::device);
    registration.reset();
    pinned.reset();
    if (settings.max_pinned_given) {
      registration =
          immortal<Pool>().pin_in_place(device, pages.get(), size(), settings.max_pinned);
    } else {
      pinned = device.pin_in_place(pages.get(), size());
    }
    domain = device.traits().pin_domain;
    return registration || pinned;
  }

  // Pieces mostly come back in the order that they were taken, so the search goes on from the last.
  Range gap_for(Bytes wanted) const {
    Range largest;
    auto next = used.lower_bound(cursor);
    for (std::size_t gaps = 0; gaps <= used.size() && largest.size() < wanted; ++gaps) {
      const Range gap{next == used.begin() ? 0 : std::prev(next)->second,
                      next == used.end() ? size() : next->first};
      if (gap.size() > largest.size()) largest = gap;
      next = next == used.end() ? used.begin() : std::next(next);
    }
    return largest;
  }

  std::mutex mutex;
  Pages pages;
  std::unique_ptr<PinnedMemory> pinned;
  Pool::Registration registration;
  const void* domain = nullptr;
  std::map<Bytes, Bytes> used;  // From where each piece begins to where it ends.
  Bytes in_use = 0;
  Bytes cursor = 0;
};

}  // namespace

std::unique_ptr<ArenaLease> ArenaLease::take(Bytes most, Bytes least, Device* device,
                                             const Settings& settings) {
  const Bytes budget = budget_of(settings);
  if (budget == 0) return nullptr;
  auto lease = std::make_unique<ArenaLease>();
  auto& arena = immortal<Arena>();
  const std::lock_guard lock(arena.mutex);
  if (arena.size() < budget && arena.used.empty()) {
    arena.clear();
    try {
      arena.pages = allocate_pages(round_up(budget, kPage));
    } catch (const std::exception&) {
      because("not deferred: the memory for gpuio_write_behind cannot be had");
      return nullptr;
    }
  }
  const Range gap = arena.gap_for(most);
  const Bytes size = std::min({most, gap.size(), budget - arena.in_use});
  if (size < std::max<Bytes>(least, 1)) return nullptr;
  lease->pinned_ = device != nullptr && arena.pin_for(*device, settings);
  arena.cursor = arena.used[gap.begin] = gap.begin + round_up(size, kGranule);
  arena.in_use += round_up(size, kGranule);
  lease->data_ = arena.pages.get() + gap.begin;
  lease->size_ = size;
  return lease;
}

void ArenaLease::shrink(Bytes size) {
  if (size >= size_) return;
  auto& arena = immortal<Arena>();
  const std::lock_guard lock(arena.mutex);
  const auto piece = arena.used.find(data_ - arena.pages.get());
  const Bytes end = piece->first + round_up(size, kGranule);
  arena.in_use -= piece->second - end;
  piece->second = end;
  if (size == 0) arena.used.erase(piece);
  size_ = size;
}

void ArenaLease::release_kept() {
  auto& arena = immortal<Arena>();
  const std::lock_guard lock(arena.mutex);
  if (arena.used.empty()) arena.clear();
}

}  // namespace gpuio
