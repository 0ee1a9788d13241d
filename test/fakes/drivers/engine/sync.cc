#include "engine/sync.h"

#include <thread>

namespace softgpu {
namespace {

constexpr int kLockAttempts = 200;
constexpr Nanoseconds kBusySpin{8'000};
constexpr Nanoseconds kYieldingSpin{60'000};
constexpr Nanoseconds kSleepOvershoot{150'000};

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace

Clock::time_point deadline_after(Nanoseconds delay) {
  const auto now = Clock::now();
  return delay >= kNever - now ? kNever : now + delay;
}

void pass_time_until(Clock::time_point deadline) {
  if (deadline - Clock::now() > kSleepOvershoot) {
    std::this_thread::sleep_until(deadline - kSleepOvershoot);
  }
  while (Clock::now() < deadline) relax();
}

void Mutex::lock() {
  for (int attempt = 0; attempt < kLockAttempts; ++attempt) {
    if (mutex_.try_lock()) return;
    relax();
  }
  mutex_.lock();
}

void Bell::ring() {
  rings_.fetch_add(1, std::memory_order_relaxed);
  if (sleepers_ > 0) condition_.notify_all();
}

void Bell::wait(Mutex& mutex, Clock::time_point deadline) {
  const uint64_t seen = rings_.load(std::memory_order_relaxed);
  const auto rang = [&] { return rings_.load(std::memory_order_relaxed) != seen; };
  {
    const Unlock unlock(mutex);
    const auto start = Clock::now();
    const auto stop = std::min(deadline, start + kYieldingSpin);
    for (auto now = start; !rang() && now < stop; now = Clock::now()) {
      if (now - start < kBusySpin) {
        relax();
      } else {
        std::this_thread::yield();
      }
    }
  }
  ++sleepers_;
  if (deadline == kNever) {
    condition_.wait(mutex, rang);
  } else {
    condition_.wait_until(mutex, deadline, rang);
  }
  --sleepers_;
}

}  // namespace softgpu
