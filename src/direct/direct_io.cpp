#include "direct/direct_io.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "direct/disk_queue.hpp"
#include "pipeline/stage.hpp"

namespace gpuio {
namespace {

// Takes the head, the body in pieces that end on multiples of the slot size in the file, and the
// tail through the slots in turn.
class DirectTransfer {
 public:
  DirectTransfer(Descriptor& file, const Job& job, const Extent& extent, Slots slots)
      : extent_(extent),
        slots_(slots),
        stage_(job, slots),
        disk_(file, job.direction(), extent.block) {}

  // The device's copy runs one chunk ahead of the disk.
  Bytes write() {
    fetch_next();
    for (Bytes turn = 0; turn < started_; ++turn) {
      if (next_ < extent_.size) fetch_next();
      const int slot = slot_of(turn);
      submit(slot, stage_.fetched(slot, chunks_.at(slot)));
    }
    for (int slot = 0; slot < slots_.count; ++slot) disk_.wait(slot);
    return finish(extent_.size);
  }

  // One slot is left to the device's copy while the disk fills the others.
  Bytes read() {
    Bytes valid = extent_.size;
    for (Bytes turn = 0; next_ < valid || turn < started_; ++turn) {
      while (next_ < valid && started_ - turn < slots_.count - 1) {
        const int slot = begin_chunk();
        submit(slot, stage_.vacant(slot, chunks_.at(slot)));
      }
      const int slot = slot_of(turn);
      const Chunk& chunk = chunks_.at(slot);
      const Bytes got = disk_.wait(slot);
      if (got < chunk.stored()) valid = std::min(valid, chunk.from.stored + got);
      if (chunk.from.stored < valid) stage_.deliver(slot, chunk, {valid, valid});
    }
    return finish(valid);
  }

 private:
  int slot_of(Bytes turn) const { return static_cast<int>(turn % slots_.count); }

  Bytes end_of_chunk(Bytes from) const {
    const Range body = extent_.body();
    if (from < body.begin) return body.begin;
    if (from == body.end) return extent_.size;
    return std::min(body.end, from + slots_.size - (extent_.origin + from) % slots_.size);
  }

  int begin_chunk() {
    const int slot = slot_of(started_++);
    chunks_.at(slot) = chunk_of({next_, end_of_chunk(next_)});
    next_ = chunks_.at(slot).to.stored;
    return slot;
  }

  void fetch_next() {
    const int slot = begin_chunk();
    disk_.wait(slot);
    stage_.fetch(slot, chunks_.at(slot));
  }

  void submit(int slot, std::byte* data) {
    const Chunk& chunk = chunks_.at(slot);
    disk_.start(slot, extent_.origin + chunk.from.stored, data, chunk.stored());
  }

  Bytes finish(Bytes moved) {
    stage_.finish();
    if (disk_.direct_bytes() > 0) count(Path::direct, disk_.direct_bytes());
    return moved;
  }

  Extent extent_;
  Slots slots_;
  std::array<Chunk, DiskQueue::kDepth> chunks_;
  Bytes started_ = 0;  // Chunks.
  Bytes next_ = 0;
  Stage stage_;
  DiskQueue disk_;  // Destroyed first: it waits until the disk has left the slots.
};

// ext4 and XFS run a direct write that extends the file on its own, however many are queued.
// If there is no room, the writes will say so.
void make_room(const Descriptor& file, const Extent& extent) {
  if (file.file_system() == FileSystem::local && file.size() < extent.origin + extent.size) {
    fallocate(file.number(), 0, extent.origin, extent.size);
  }
}

}  // namespace

std::optional<Bytes> run_direct(Descriptor& file, const Job& job, const Extent& extent) {
  const Slots slots = Slots::for_direct(job, extent.block);
  if (slots.count < 2) {
    because("not direct: cb_buffer_size or gpuio_max_pinned is less than two pages");
    return std::nullopt;
  }
  DirectTransfer transfer(file, job, extent, slots);
  if (job.direction() == Direction::read) return transfer.read();
  make_room(file, extent);
  return transfer.write();
}

}  // namespace gpuio
