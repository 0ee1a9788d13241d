#include "fakes/preload/striped_fs/extent_locks.h"

#include <algorithm>

namespace striped_fs {
namespace {

Piece in_pages(Piece piece) {
  constexpr int64_t kPage = 4096;
  piece.begin = piece.begin / kPage * kPage;
  piece.end = (piece.end + kPage - 1) / kPage * kPage;
  return piece;
}

bool excludes(const ExtentLock& lock, bool writes, const Piece& piece) {
  return lock.asked.object == piece.object && (writes || lock.writes);
}

}  // namespace

ExtentLock* ExtentLocks::find(int64_t node, bool writes, const Piece& piece) {
  ExtentLock* found = std::find_if(begin(), end(), [&](const ExtentLock& lock) {
    return lock.node == node && lock.asked.object == piece.object && (lock.writes || !writes) &&
           lock.begin <= piece.begin && piece.end <= lock.end;
  });
  if (found == end()) return nullptr;
  const Piece pages = in_pages(piece);
  found->asked.begin = std::min(found->asked.begin, pages.begin);
  found->asked.end = std::max(found->asked.end, pages.end);
  return found;
}

int64_t ExtentLocks::revoke(bool writes, const Piece& piece, int64_t now,
                            const CallBack& call_back) {
  const Piece pages = in_pages(piece);
  int64_t clear_at = now;
  ExtentLock* kept = begin();
  for (ExtentLock& lock : *this) {
    if (excludes(lock, writes, pages) && lock.begin < pages.end && pages.begin < lock.end) {
      const bool is_below = lock.asked.end <= pages.begin;
      if (lock.granted_at <= now || (!is_below && lock.asked.begin < pages.end)) {
        clear_at = std::max(clear_at, call_back(lock));
        continue;
      }
      if (is_below) {
        lock.end = pages.begin;
      } else {
        lock.begin = lock.asked.begin;
      }
      clear_at = std::max(clear_at, lock.granted_at);  // Both wait for the same holder.
    }
    *kept++ = lock;
  }
  count_ = kept - begin();
  return clear_at;
}

ExtentLock& ExtentLocks::grant(int64_t node, bool writes, const Piece& piece, int64_t time,
                               const CallBack& call_back) {
  if (count_ == locks_.size()) {
    call_back(locks_.front());
    std::move(begin() + 1, end(), begin());
    --count_;
  }
  ExtentLock added{node, writes, in_pages(piece), 0, INT64_MAX, time, time, 0, 0};
  for (const ExtentLock& lock : *this) {
    if (!excludes(lock, writes, piece)) continue;
    if (lock.end <= added.asked.begin) added.begin = std::max(added.begin, lock.end);
    if (lock.begin >= added.asked.end) added.end = std::min(added.end, lock.begin);
  }
  return locks_.at(count_++) = added;
}

}  // namespace striped_fs
