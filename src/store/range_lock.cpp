#include "store/range_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "support/threads.hpp"

namespace gpuio {
namespace {

struct flock request_for(short type, Range range) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = range.begin;
  lock.l_len = range.size();
  return lock;
}

}  // namespace

RangeLock::RangeLock(Descriptor& file, Direction direction, Range range, bool required,
                     bool threaded)
    : file_(file),
      type_(direction == Direction::write ? F_WRLCK : F_RDLCK),
      range_(range),
      required_(required) {
  // Sieving holds a lock for one buffer's worth. One that stays is the application's, or one that
  // ROMIO has left behind after a failure.
  constexpr std::chrono::seconds kLongestSieve{2};
  constexpr std::chrono::microseconds kLongestNap{2000};
  const auto trusted_from = Clock::now() + (threaded ? kLongestSieve : Clock::duration{});
  try {
    for (std::chrono::microseconds nap{20};; nap = std::min(2 * nap, kLongestNap)) {
      if (reserve() && take(range_, Clock::now() >= trusted_from)) return;
      release();  // Two processes that each kept a part could wait for each other.
      std::this_thread::sleep_for(nap);
    }
  } catch (...) {
    release();
    throw;
  }
}

// Our threads share the descriptor's locks, so one would drop another's.
bool RangeLock::reserve() {
  const std::lock_guard lock(file_.locking_);
  const auto overlaps = [&](Range other) { return other.overlaps(range_); };
  if (std::any_of(file_.locked_.begin(), file_.locked_.end(), overlaps)) return false;
  file_.locked_.push_back(range_);
  return reserved_ = true;
}

bool RangeLock::take(Range part, bool trusts_own) {
  struct flock lock = request_for(type_, part);
  if (part.empty() || fcntl(file_.number(), F_OFD_SETLK, &lock) == 0) return true;
  if (means_no_locks(errno) && !required_) return true;
  if (errno != EAGAIN && errno != EACCES && errno != EINTR) file_.fail("lock", errno);

  lock = request_for(type_, part);
  if (fcntl(file_.number(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK ||
      lock.l_pid != getpid()) {
    return false;
  }
  const Range own{lock.l_start, lock.l_len == 0 ? kNoLimit : lock.l_start + lock.l_len};
  {
    const std::lock_guard threads(file_.locking_);
    Range& known = file_.applications_lock_;
    if (!trusts_own && (own.begin != known.begin || own.end != known.end)) return false;
    known = own;
  }
  return take({part.begin, own.begin}, trusts_own) && take({own.end, part.end}, trusts_own);
}

void RangeLock::release() {
  if (!std::exchange(reserved_, false)) return;
  struct flock unlock = request_for(F_UNLCK, range_);
  fcntl(file_.number(), F_OFD_SETLKW, &unlock);
  const std::lock_guard lock(file_.locking_);
  file_.locked_.erase(std::find_if(file_.locked_.begin(), file_.locked_.end(),
                                   [&](Range other) { return other.begin == range_.begin; }));
}

}  // namespace gpuio
