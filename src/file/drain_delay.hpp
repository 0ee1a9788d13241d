#pragma once

#include <atomic>

#include "support/threads.hpp"

namespace gpuio {

// Keeps a drain from starting until the application pauses. A file format's own small writes come
// last and cannot be deferred, nor can the close's notice, and each would wait behind all of the
// drain's requests in flight.
class DrainDelay {
 public:
  static constexpr std::chrono::milliseconds kQuiet{50};
  static constexpr std::chrono::seconds kLongestWait{1};

  void note_write(Clock::time_point now) { begins_ = now + kQuiet; }
  // Someone waits for the drain, or for its memory.
  void begin_now() { begins_ = Clock::time_point(); }

  bool lets_start(Clock::time_point deferred_at, Clock::time_point now) const {
    return now >= begins_.load() || now >= deferred_at + kLongestWait;
  }

 private:
  std::atomic<Clock::time_point> begins_{Clock::time_point()};
};

}  // namespace gpuio
