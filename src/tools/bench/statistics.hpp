// What gpuio says about the path that a call took.
#pragma once

#include <functional>
#include <string>

#include "tools/bench/mpi.hpp"

namespace gpuio::bench {

// Collective. Opens the file with statistics on, and calls `use`. On rank 0, gives a sentence on
// whether gpuio took the path of that name, with its reasons.
std::string report_on_path(const std::string& name, const std::string& file, Hints hints,
                           const std::function<void(File&)>& use);

}  // namespace gpuio::bench
