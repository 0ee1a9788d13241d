#pragma once

#include "store/descriptor.hpp"

namespace gpuio {

// Excludes other processes, ROMIO's data sieving among them, from a range of a file for one scope.
// It never waits for a lock that this process keeps: that excludes the others just as well.
class RangeLock {
 public:
  // Unless it is `required`, a file system without locks is no error, since nothing can sieve
  // there. With `threaded`, another thread may be sieving under a lock of this process.
  RangeLock(Descriptor& file, Direction direction, Range range, bool required, bool threaded);
  RangeLock(const RangeLock&) = delete;
  RangeLock& operator=(const RangeLock&) = delete;
  ~RangeLock() { release(); }

 private:
  bool reserve();
  bool take(Range part, bool trusts_own);
  void release();

  Descriptor& file_;
  short type_;
  Range range_;
  bool required_;
  bool reserved_ = false;
};

}  // namespace gpuio
