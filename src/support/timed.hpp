// Timers for the statistics and the timeline. While those are off, each costs one test.
#pragma once

#include <optional>

#include "support/statistics.hpp"

namespace gpuio {

// Times a scope. What is timed inside it counts only for its own phase.
class Timed {
 public:
  explicit Timed(Phase phase) {
    if (Statistics::current() != nullptr) begin(phase, kPhaseTitles.at(static_cast<int>(phase)));
  }
  // A range on the timeline that belongs to no phase. The title is a literal.
  explicit Timed(const char* title) {
    if (Statistics::current() != nullptr) begin(std::nullopt, title);
  }
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() {
    if (statistics_ != nullptr) end();
  }

 private:
  void begin(std::optional<Phase> phase, const char* title) noexcept;
  void end() noexcept;

  Statistics* statistics_ = nullptr;
  std::optional<Phase> phase_;
  const char* title_ = nullptr;
  Timed* outer_ = nullptr;
  Bytes start_ = 0;
  Bytes inner_ = 0;
};

// Work that runs beside the thread, from when it is queued until the thread sees that it is done.
class InFlight {
 public:
  void begin() {
    if (Statistics::current() != nullptr) start();
  }
  void end(const char* title) {
    if (start_ != 0) record(title);
  }

 private:
  void start() noexcept;
  void record(const char* title) noexcept;

  Bytes start_ = 0;
};

}  // namespace gpuio
