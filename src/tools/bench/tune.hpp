#pragma once

#include "tools/bench/options.hpp"

namespace gpuio::bench {

// Collective. Searches for the hints that suit the file system of `options.dir`, and prints them as
// a file of hints.
void tune(const Options& options);

}  // namespace gpuio::bench
