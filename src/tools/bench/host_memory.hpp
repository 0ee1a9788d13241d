#pragma once

#include <functional>
#include <optional>

namespace gpuio::bench {

// Bytes by which the process's resident memory grew.
struct Growth {
  double peak = 0;
  double kept = 0;
};

// Calls `work`. Returns nothing if the kernel cannot reset the process's high-water mark.
std::optional<Growth> measure_growth(const std::function<void()>& work);

}  // namespace gpuio::bench
