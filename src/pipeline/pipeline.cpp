#include "pipeline/pipeline.hpp"

#include <algorithm>
#include <array>

namespace gpuio {
namespace {

// Where a chunk had best end, if it is to keep at least half of its slot: on a stripe, else on a
// whole slab of the buffer, else on a multiple of the slot size in the file.
Bytes preferred_limit(const Job& job, Point from, Bytes capacity) {
  const Bytes latest = from.stored + capacity;
  const Bytes stripe = job.setup().hints.striping_unit;
  const bool striped = stripe > 0 && stripe <= capacity && job.view().contiguous();
  const Layout& memory = job.buffer().layout();
  if (job.conversion() != nullptr || latest >= job.all().to.stored) return kNoLimit;
  if (!striped && !memory.contiguous()) return memory.tidy_cut(latest - capacity / 2, latest);
  if (!job.view().contiguous()) return kNoLimit;
  return latest - job.places().offset_of(job.start() + latest) % (striped ? stripe : capacity);
}

Chunk next_chunk(const Job& job, Point from, Bytes capacity) {
  const Chunk preferred = job.chunk_from(from, capacity, preferred_limit(job, from, capacity));
  return preferred.stored() > 0 ? preferred : job.chunk_from(from, capacity);
}

Bytes write(const Job& job, Storage& storage, Slots slots) {
  Stage stage(job, slots);
  const Point end = job.all().to;
  std::array<Chunk, Mover::kMarks> chunks;
  Point next;
  for (Bytes started = 0, written = 0; next.stored < end.stored || written < started; ++written) {
    for (; started - written < slots.count && next.stored < end.stored; ++started) {
      const auto slot = static_cast<int>(started % slots.count);
      chunks.at(slot) = next_chunk(job, next, slots.size);
      stage.fetch(slot, chunks.at(slot));
      next = chunks.at(slot).to;
    }
    const auto slot = static_cast<int>(written % slots.count);
    const Chunk& chunk = chunks.at(slot);
    storage.transfer(Direction::write, job.in_view(chunk).begin, stage.fetched(slot, chunk),
                     chunk.stored());
  }
  stage.finish();
  return end.packed;
}

Bytes read(const Job& job, Storage& storage, Slots slots) {
  Stage stage(job, slots);
  Point valid = job.valid();
  Point next;
  for (int slot = 0; next.stored < valid.stored; slot = (slot + 1) % slots.count) {
    const Chunk chunk = next_chunk(job, next, slots.size);
    const Bytes got = storage.transfer(Direction::read, job.in_view(chunk).begin,
                                       stage.vacant(slot, chunk), chunk.stored());
    if (got < chunk.stored()) valid = job.point_within(std::min(valid.stored, next.stored + got));
    stage.deliver(slot, chunk, valid);
    next = chunk.to;
  }
  stage.finish();
  return valid.packed;
}

}  // namespace

Bytes run_pipeline(const Job& job, Storage& storage, Slots slots) {
  if (job.all().stored() == 0) return 0;
  return job.direction() == Direction::write ? write(job, storage, slots)
                                             : read(job, storage, slots);
}

}  // namespace gpuio
