#include "pipeline/stage.hpp"

#include <algorithm>

#include "layout/external32.hpp"
#include "support/immortal.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

// A slot that stays in the CPU's cache between its copy and its system call is fastest on a
// page cache. Servers and ROMIO's strided code have a cost per call, and want larger ones.
constexpr Bytes kCachedSlot = kMiB;
constexpr Bytes kLargeSlot = 4 * kMiB;
constexpr Bytes kMostSlots = 4;
// A disk is at its fastest with several large requests queued.
constexpr Bytes kDirectSlot = 2 * kMiB;
constexpr Bytes kMostDirectSlots = 8;
static_assert(kMostDirectSlots <= Mover::kMarks);
constexpr Bytes kMostScratch = 8 * kMiB;

// What gpuio_max_pinned leaves of `wanted`. Under a cap too small to use, nothing is pinned.
Bytes within_cap(const Job& job, Bytes wanted) {
  const Bytes cap = round_down(job.setup().settings.max_pinned, 2 * kPage);
  return cap == 0 ? wanted : std::min(wanted, cap);
}

Bytes scratch_from(const Job& job, Bytes budget) {
  const bool scattered = job.direction() == Direction::write && !job.buffer().layout().contiguous();
  return scattered ? std::min(budget / 2, kMostScratch) : 0;
}

Mover::Options options_for(const Job& job, const Slots& slots, bool pinned) {
  const Settings& settings = job.setup().settings;
  return {job.sync(),    settings.max_pinned,
          slots.scratch, job.all().to.packed <= std::min(slots.size, kCachedSlot),
          pinned,        settings.kernel};
}

}  // namespace

Slots Slots::for_pipeline(const Job& job) {
  const Hints& hints = job.setup().hints;
  const Bytes total = job.all().to.packed;
  Bytes budget = within_cap(job, hints.cb_buffer_size);
  const Bytes scratch = scratch_from(job, budget);
  budget -= scratch;

  Bytes size = job.view().contiguous() ? kCachedSlot : kLargeSlot;
  if (hints.striping_unit > 0) size = round_up(kLargeSlot, hints.striping_unit);
  if (total <= std::min(size, budget)) return {1, total, scratch};
  // Overlap takes two slots, unless that would split a stripe that fits whole.
  if (size > budget / 2)
    size = std::max(budget / 2, hints.striping_unit <= budget ? hints.striping_unit : 0);
  size = std::min(std::max(size, job.smallest_chunk()), total);
  return {static_cast<int>(std::clamp<Bytes>(budget / size, 1, kMostSlots)), size, scratch};
}

Slots Slots::for_direct(const Job& job, Bytes block) {
  const Hints& hints = job.setup().hints;
  Bytes budget = within_cap(job, hints.cb_buffer_size);
  const Bytes scratch = scratch_from(job, budget);
  budget -= scratch;

  Bytes size = std::min(kDirectSlot, budget / kMostSlots);
  if (hints.striping_unit > 0 && hints.striping_unit <= budget / 2) {
    size = std::max(round_down(size, hints.striping_unit), hints.striping_unit);
  }
  size = std::max(round_down(size, block), block);
  const Bytes useful = divide_up(job.all().to.packed, size) + 1;
  return {static_cast<int>(std::min({budget / size, useful, kMostDirectSlots})), size, scratch};
}

Slots Slots::single(const Job& job, Bytes size) {
  const Bytes budget = within_cap(job, size + kMostScratch);
  const Bytes scratch = scratch_from(job, budget);
  size = std::max(std::min(size, budget - scratch), job.smallest_chunk());
  return {1, std::min(size, job.all().to.packed), scratch};
}

Slots Slots::whole(const Job& job) {
  return {1, job.all().to.packed, scratch_from(job, within_cap(job, 2 * kMostScratch))};
}

Stage::Stage(const Job& job, Slots slots)
    : job_(job),
      slots_(slots),
      block_(immortal<Pool>().take(job.buffer().device(), slots.count * slots.size,
                                   job.setup().settings.max_pinned)),
      mover_(job.buffer(), job.direction(), options_for(job, slots, block_->pinned != nullptr)) {}

void Stage::fetch(int slot, const Chunk& chunk) {
  mover_.start(chunk.packed(), data(slot));
  mover_.set(slot);
}

std::byte* Stage::fetched(int slot, const Chunk& chunk) {
  mover_.wait(slot);
  if (const Signature* signature = job_.conversion()) {
    const Timed timed(Phase::pack);
    encode_external32(*signature, chunk.packed(), data(slot), data(slot));
  }
  return data(slot);
}

// Decoding may widen the bytes, so they land at the end of the chunk's room.
std::byte* Stage::landing(int slot, const Chunk& chunk) const {
  return data(slot) + chunk.packed().size() - chunk.stored();
}

std::byte* Stage::vacant(int slot, const Chunk& chunk) {
  mover_.wait(slot);
  return landing(slot, chunk);
}

void Stage::deliver(int slot, const Chunk& chunk, Point valid) {
  const Range packed{chunk.from.packed, std::min(chunk.to.packed, valid.packed)};
  if (const Signature* signature = job_.conversion()) {
    const Timed timed(Phase::pack);
    decode_external32(*signature, packed, landing(slot, chunk), data(slot));
  }
  mover_.start(packed, data(slot));
  mover_.set(slot);
}

}  // namespace gpuio
