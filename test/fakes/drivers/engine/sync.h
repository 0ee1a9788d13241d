// Locks and waits that spin briefly, then sleep. A sleep costs more than a small copy, and
// endless spinning would starve the ranks that share the cores.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "engine/model.h"

namespace softgpu {

constexpr Clock::time_point kNever = Clock::time_point::max();

// Saturates at kNever.
Clock::time_point deadline_after(Nanoseconds delay);
void pass_time_until(Clock::time_point deadline);

class Mutex {
 public:
  void lock();
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

using Lock = std::lock_guard<Mutex>;

class Unlock {
 public:
  explicit Unlock(Mutex& mutex) : mutex_(mutex) { mutex_.unlock(); }
  ~Unlock() { mutex_.lock(); }
  Unlock(const Unlock&) = delete;
  Unlock& operator=(const Unlock&) = delete;

 private:
  Mutex& mutex_;
};

// A condition variable. Both members need the mutex held, and wait() may return early.
class Bell {
 public:
  void ring();
  void wait(Mutex& mutex, Clock::time_point deadline);

 private:
  std::atomic<uint64_t> rings_{0};
  int sleepers_ = 0;
  std::condition_variable_any condition_;
};

}  // namespace softgpu
