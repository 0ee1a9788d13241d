// The extent locks that nodes hold on one file's objects. Times are in nanoseconds.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_EXTENT_LOCKS_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_EXTENT_LOCKS_H_

#include <functional>

#include "fakes/preload/striped_fs/layout.h"

namespace striped_fs {

struct ExtentLock {
  int64_t node;
  bool writes;
  Piece asked;  // In whole pages.
  int64_t begin;
  int64_t end;
  int64_t granted_at;
  int64_t busy_until;    // The end of the calls that use it.
  int64_t unsent_bytes;  // Those in the node's cache that wait for more to join them.
  int64_t written_at;    // When those that were sent will be on the target.
};

class ExtentLocks {
 public:
  // Takes a lock from its node, and returns the time at which it is free.
  using CallBack = std::function<int64_t(ExtentLock&)>;

  ExtentLock* begin() { return locks_.data(); }
  ExtentLock* end() { return begin() + count_; }
  void clear() { count_ = 0; }

  // The node's lock that allows this access, or null.
  ExtentLock* find(int64_t node, bool writes, const Piece& piece);

  // Calls back the locks that are in the way, and returns the time at which the way is clear. A
  // lock that is not granted yet keeps only what was asked for, and needs no callback if that is
  // enough.
  int64_t revoke(bool writes, const Piece& piece, int64_t now, const CallBack& call_back);

  // Adds a lock that reaches as far to both sides as the others allow.
  ExtentLock& grant(int64_t node, bool writes, const Piece& piece, int64_t time,
                    const CallBack& call_back);

 private:
  size_t count_;
  std::array<ExtentLock, 512> locks_;
};

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_EXTENT_LOCKS_H_
