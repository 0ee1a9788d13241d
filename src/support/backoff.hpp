#pragma once

#include <chrono>
#include <thread>

namespace gpuio {

// For a loop that waits for another thread, which may need this core.
class Backoff {
 public:
  void pause() {
    constexpr int kYields = 200;
    if (pauses_ == kYields) return std::this_thread::sleep_for(std::chrono::microseconds(50));
    ++pauses_;
    std::this_thread::yield();
  }

 private:
  int pauses_ = 0;
};

}  // namespace gpuio
