#pragma once

#include "tools/info/options.hpp"

namespace gpuio::info {

// Collective. Rank 0 prints a line for each step, and what to fix. All get the same answer.
bool check(const Options& options);

}  // namespace gpuio::info
