// How gpuio's threads start, and how they wait for each other.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "support/immortal.hpp"

namespace gpuio {

using Clock = std::chrono::steady_clock;

// The application's signal handlers do not run on it. It is not joinable if the system refuses.
std::thread start_thread(const char* name, const std::function<void()>& body) noexcept;

// Rung whenever a thread of this process has finished something that another may be waiting for.
// Devices and other processes cannot ring it, so every wait has a time limit.
class Doorbell {
 public:
  static unsigned rings() { return immortal<Doorbell>().rings_; }
  static void ring();
  // Returns early if it has rung more than `seen` times.
  static void wait(unsigned seen, Clock::duration most);

 private:
  std::atomic<unsigned> rings_{0};
  std::mutex mutex_;
  std::condition_variable rung_;
};

// For a loop that waits for another thread or rank, which may need this core.
class Backoff {
 public:
  void pause();
  // For a wait that is often over sooner than a system call. False once it should pause instead.
  bool spin() { return pauses_ == 0 && ++spins_ < kSpins; }
  void pause_unless(bool progress) {
    if (!progress) return pause();
    pauses_ = spins_ = 0;
  }

 private:
  static constexpr int kSpins = 100;
  int spins_ = 0;
  int pauses_ = 0;
  unsigned rings_ = 0;
};

}  // namespace gpuio
