#include "writebehind/arena.hpp"

#include <algorithm>
#include <list>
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

}  // namespace

// No copy may cross from one pinned range into another, so a piece lies within one of these.
struct ArenaLease::Segment {
  explicit Segment(Bytes bytes) : size(bytes), pages(allocate_pages(round_up(bytes, kPage))) {}
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment() { unpin(); }

  void unpin() {
    if (pinned) pinned_beside_pool -= size;
    registration.reset();
    pinned.reset();
  }

  bool pin_for(Device& device, const Settings& settings) {
    const PinnedMemory* held = registration ? registration->pinned.get() : pinned.get();
    if (held != nullptr && held->intact()) return domain == device.traits().pin_domain;
    const Timed timed(Phase::device);
    unpin();
    const Bytes whole = round_up(size, kPage);
    if (settings.max_pinned_given) {
      registration = immortal<Pool>().pin_in_place(device, pages.get(), whole, settings.max_pinned);
    } else {
      pinned = device.pin_in_place(pages.get(), whole);
      if (pinned) pinned_beside_pool += size;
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
                      next == used.end() ? size : next->first};
      if (gap.size() > largest.size()) largest = gap;
      next = next == used.end() ? used.begin() : std::next(next);
    }
    return largest;
  }

  Bytes size;
  Pages pages;
  std::unique_ptr<PinnedMemory> pinned;
  Pool::Registration registration;
  const void* domain = nullptr;
  std::map<Bytes, Bytes> used;  // From where each piece begins to where it ends.
  Bytes cursor = 0;
};

namespace {

struct Arena {
  using Segment = ArenaLease::Segment;

  // The budget less the segments that are there, or only those that are in use.
  Bytes room(Bytes budget, bool with_idle) const {
    for (const Segment& segment : segments)
      budget -= with_idle || !segment.used.empty() ? segment.size : 0;
    return budget;
  }

  // Segments for small pieces grow with the arena, so that there are few.
  Segment* add_segment(Bytes wanted, Bytes budget) {
    constexpr Bytes kLargestSpare = 64 * kMiB;
    for (auto next = segments.begin(); next != segments.end() && room(budget, true) < wanted;)
      next = next->used.empty() ? segments.erase(next) : std::next(next);
    const Bytes left = room(budget, true);
    try {
      return &segments.emplace_back(
          std::clamp(std::min(budget - left, kLargestSpare), wanted, left));
    } catch (const std::exception&) {
      because("not deferred: the memory for gpuio_write_behind cannot be had");
      return nullptr;
    }
  }

  std::mutex mutex;
  std::list<Segment> segments;
  Bytes in_use = 0;
};

}  // namespace

std::unique_ptr<ArenaLease> ArenaLease::take(Bytes most, Bytes least, Device* device,
                                             const Settings& settings) {
  const Bytes budget = budget_of(settings);
  if (budget == 0) return nullptr;
  auto lease = std::make_unique<ArenaLease>();
  auto& arena = immortal<Arena>();
  const std::lock_guard lock(arena.mutex);
  const Bytes wanted = std::min(round_up(most, kGranule), budget - arena.in_use);
  Segment* segment = nullptr;
  Range gap;
  for (auto next = arena.segments.begin(); next != arena.segments.end() && gap.size() < wanted;
       ++next) {
    if (const Range found = next->gap_for(wanted); found.size() > gap.size())
      std::tie(segment, gap) = std::pair(&*next, found);
  }
  if (const Bytes fresh = std::min(wanted, arena.room(budget, false));
      fresh > gap.size() && fresh >= least) {
    segment = arena.add_segment(fresh, budget);
    gap = {0, segment != nullptr ? segment->size : 0};
  }
  const Bytes size = std::min({most, gap.size(), wanted});
  if (size < std::max<Bytes>(least, 1)) return nullptr;
  lease->pinned_ = device != nullptr && segment->pin_for(*device, settings);
  immortal<Pool>().note_peak();
  segment->cursor = segment->used[gap.begin] = gap.begin + round_up(size, kGranule);
  arena.in_use += round_up(size, kGranule);
  lease->segment_ = segment;
  lease->data_ = segment->pages.get() + gap.begin;
  lease->size_ = size;
  return lease;
}

void ArenaLease::shrink(Bytes size) {
  if (size >= size_) return;
  auto& arena = immortal<Arena>();
  const std::lock_guard lock(arena.mutex);
  const auto piece = segment_->used.find(data_ - segment_->pages.get());
  const Bytes end = piece->first + round_up(size, kGranule);
  arena.in_use -= piece->second - end;
  piece->second = end;
  if (size == 0) segment_->used.erase(piece);
  size_ = size;
}

void ArenaLease::release_kept() {
  auto& arena = immortal<Arena>();
  const std::lock_guard lock(arena.mutex);
  arena.segments.remove_if([](const Segment& segment) { return segment.used.empty(); });
}

}  // namespace gpuio
