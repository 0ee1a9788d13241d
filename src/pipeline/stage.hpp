#pragma once

#include "pipeline/job.hpp"
#include "source/mover.hpp"

namespace gpuio {

struct Slots {
  int count = 1;
  Bytes size = 0;
  Bytes scratch = 0;  // For the spans of a scattered write.

  // Within the job's cb_buffer_size and gpuio_max_pinned.
  static Slots for_pipeline(const Job& job);
  // The same, for direct I/O: several slots, each a multiple of `block`. Fewer than two if the
  // limits leave no room for that.
  static Slots for_direct(const Job& job, Bytes block);
  // One slot of up to `size` bytes, within gpuio_max_pinned.
  static Slots single(const Job& job, Bytes size);
  // One slot for all of the job.
  static Slots whole(const Job& job);
};

// A job's bounce buffer. Each slot holds one chunk at a time, as the file has it.
class Stage {
 public:
  Stage(const Job& job, Slots slots);

  // For a write: start the copy from the buffer; wait for it, and get the file's bytes.
  void fetch(int slot, const Chunk& chunk);
  std::byte* fetched(int slot, const Chunk& chunk);

  // For a read: wait until the slot is free, and get the place for the file's bytes; start the
  // copy of those before `valid` to the buffer.
  std::byte* vacant(int slot, const Chunk& chunk);
  void deliver(int slot, const Chunk& chunk, Point valid);

  void finish() { mover_.finish(); }

 private:
  std::byte* data(int slot) const { return block_->data() + slot * slots_.size; }
  std::byte* landing(int slot, const Chunk& chunk) const;

  const Job& job_;
  Slots slots_;
  Pool::Lease block_;
  Mover mover_;  // Destroyed first: it waits until the device has left the block.
};

}  // namespace gpuio
