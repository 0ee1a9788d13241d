#include "store/range_lock.hpp"

#include <fcntl.h>

#include <cerrno>
#include <chrono>
#include <thread>
#include <utility>

#include "support/threads.hpp"

namespace gpuio {

// These locks are the process's, so one thread's unlock would drop another's. Threads take turns.
struct RangeLock::Held {
  bool covers(const RangeLock& wanted) const {
    for (const RangeLock* lock = first; lock != nullptr; lock = lock->next_) {
      if (lock->file_.identity().inode == wanted.file_.identity().inode &&
          lock->range_.overlaps(wanted.range_)) {
        return true;
      }
    }
    return false;
  }

  std::mutex mutex;
  std::condition_variable left;
  RangeLock* first = nullptr;
};

RangeLock::RangeLock(Descriptor& file, Direction direction, Range range)
    : file_(file), range_(range) {
  auto& held = immortal<Held>();
  {
    std::unique_lock lock(held.mutex);
    held.left.wait(lock, [&] { return !held.covers(*this); });
    next_ = std::exchange(held.first, this);
  }
  if (const int error = set(direction == Direction::write ? F_WRLCK : F_RDLCK)) {
    leave();
    file.fail("lock", error);
  }
}

RangeLock::~RangeLock() {
  set(F_UNLCK);
  leave();
}

// It polls. If several threads of a process wait in F_SETLKW on NFS, their wake-ups get lost for 30
// seconds, and elsewhere Linux may take them for a deadlock.
int RangeLock::set(short type) const {
  using namespace std::chrono_literals;
  struct flock lock {};
  lock.l_type = type;
  lock.l_start = range_.begin;
  lock.l_len = range_.size();
  for (auto nap = 50us; !range_.empty() && fcntl(file_.number(), F_SETLK, &lock) != 0;) {
    if (errno != EINTR && errno != EAGAIN && errno != EACCES) return errno;
    std::this_thread::sleep_for(nap);
    nap = std::min<std::chrono::microseconds>(2 * nap, 32ms);
  }
  return 0;
}

void RangeLock::leave() {
  auto& held = immortal<Held>();
  const std::lock_guard lock(held.mutex);
  RangeLock** link = &held.first;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  held.left.notify_all();
}

}  // namespace gpuio
