#pragma once

#include "memory/device_pool.hpp"
#include "memory/mover.hpp"

namespace gpuio {

// A packed copy of part of a buffer, in the memory of the buffer's own GPU. Once it is taken the
// application may change the buffer. Destroy it after any Mover that reads it.
class Snapshot {
 public:
  // All snapshots of the process share `budget` bytes. Gives null if that has no room, if the
  // driver refuses the memory, or if the buffer is not wholly on one GPU.
  static std::unique_ptr<Snapshot> reserve(const Buffer& buffer, Bytes size, Bytes budget);

  // Packs the range after the work that `options.sync` names, and returns when that is complete.
  void fill(const Buffer& buffer, Range packed, Mover::Options options);

  // The longest range for which the budget has room now.
  static Bytes room(Bytes budget);

  // Contiguous: its packed offset 0 is the start of the range.
  const Buffer& buffer() const { return buffer_; }

  // False if a reset of the device has destroyed the copy. Where the copy outlives a reset, this
  // also makes buffer() usable again, so ask before making a Mover for it.
  bool intact();

 private:
  DevicePool::Lease block_;
  Buffer buffer_;
};

// Frees the memory that is kept for later: bounce buffers, snapshots' memory and the kernel's
// tables.
void release_kept_memory();

}  // namespace gpuio
