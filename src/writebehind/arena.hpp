#pragma once

#include "device/device.hpp"

namespace gpuio {

// A piece of the process's budget of host memory for write-behind. Memory is taken and pinned as it
// is first needed, and kept. Any thread may take and give back pieces.
class ArenaLease {
 public:
  struct Segment;

  // As much of `most` as there is in one piece, or null if that is less than `least`.
  static std::unique_ptr<ArenaLease> take(Bytes most, Bytes least, Device* device,
                                          const Settings& settings);
  static void release_kept();

  ArenaLease() = default;
  ArenaLease(const ArenaLease&) = delete;
  ArenaLease& operator=(const ArenaLease&) = delete;
  ~ArenaLease() { shrink(0); }

  std::byte* data() const { return data_; }
  Bytes size() const { return size_; }
  bool pinned() const { return pinned_; }  // For the device that it was taken for.

  void shrink(Bytes size);

 private:
  Segment* segment_ = nullptr;
  std::byte* data_ = nullptr;
  Bytes size_ = 0;
  bool pinned_ = false;
};

}  // namespace gpuio
