#include "writebehind/snapshot.hpp"

#include "support/immortal.hpp"
#include "writebehind/arena.hpp"

namespace gpuio {
namespace {

struct SnapshotPool : DevicePool {};

std::unique_ptr<Snapshot> decline(std::string_view reason) {
  because(reason);
  return nullptr;
}

}  // namespace

std::unique_ptr<Snapshot> Snapshot::reserve(const Buffer& buffer, Bytes size, Bytes budget) {
  if (size == 0) return nullptr;
  if (!buffer.on_one_device()) return decline("no snapshot: the buffer is not all on one GPU");
  if (size > room(budget)) return decline("no snapshot: the budget has no room for it");
  auto snapshot = std::make_unique<Snapshot>();
  snapshot->block_ = immortal<SnapshotPool>().take(*buffer.device(), size, budget);
  if (!snapshot->block_) return decline("no snapshot: the GPU has no memory for it");
  return snapshot;
}

void Snapshot::fill(const Buffer& buffer, Range packed, Mover::Options options) {
  std::byte* copy = pointer_to(block_->memory->address());
  options.pinned = true;
  options.packed_on_device = true;
  Mover mover(buffer, Direction::write, options);
  mover.start(packed, copy);
  mover.finish();
  buffer_ = Buffer(copy, Layout::run(packed.size()));
}

Bytes Snapshot::room(Bytes budget) { return immortal<SnapshotPool>().room(budget); }

bool Snapshot::intact() {
  if (!block_->memory->intact()) return false;
  // Classifying it opens a context again, if a reset has closed ours.
  buffer_ = Buffer(pointer_to(block_->memory->address()), buffer_.layout());
  return buffer_.device() != nullptr;
}

void release_kept_memory() {
  ArenaLease::release_kept();
  immortal<Pool>().release();
  immortal<SnapshotPool>().release();
  kernel::KeptTable::release_all();
}

}  // namespace gpuio
