#pragma once

#include "store/descriptor.hpp"

namespace gpuio {

// The lock that ROMIO takes on a range of a file, in atomic mode and on NFS, for one scope.
class RangeLock {
 public:
  RangeLock(Descriptor& file, Direction direction, Range range);
  RangeLock(const RangeLock&) = delete;
  RangeLock& operator=(const RangeLock&) = delete;
  ~RangeLock();

 private:
  struct Held;
  int set(short type) const;
  void leave();

  Descriptor& file_;
  Range range_;
  RangeLock* next_ = nullptr;  // Among those of this process.
};

}  // namespace gpuio
