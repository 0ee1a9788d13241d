// What gpuio says about the path that a call took.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tools/bench/mpi.hpp"

namespace gpuio::bench {

struct PathUse {
  long long bytes = 0;
  std::string reasons;  // Why any slower path was taken.
};

// Collective. Opens the file with statistics on, and calls `use`. Gives nothing except on rank 0,
// nor if gpuio does not handle the file.
std::optional<PathUse> use_of_path(const std::string& name, const std::string& file, Hints hints,
                                   const std::function<void(File&)>& use);

// The same as a sentence.
std::string report_on_path(const std::string& name, const std::string& file, Hints hints,
                           const std::function<void(File&)>& use);

}  // namespace gpuio::bench
