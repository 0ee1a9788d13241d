// The timing model of every software GPU. Correct it from a real GPU, never to meet a target.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace softgpu {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::nanoseconds;

// Spent by the caller, for each copy call and for each further member of a batch.
constexpr Nanoseconds kSubmitCost{2000};
constexpr Nanoseconds kBatchMemberCost{500};
constexpr double kLinkBytesPerSecond = 25e9;
constexpr double kSecondsPerRow = 10e-9;

// The least time a copy occupies its engine. A slower memcpy takes longer.
inline Nanoseconds copy_duration(size_t bytes, size_t rows) {
  const double seconds = std::max(static_cast<double>(bytes) / kLinkBytesPerSecond,
                                  static_cast<double>(rows) * kSecondsPerRow);
  return std::chrono::duration_cast<Nanoseconds>(std::chrono::duration<double>(seconds));
}

}  // namespace softgpu
