#pragma once

#include <string>
#include <vector>

#include "tools/bench/machine.hpp"
#include "tools/bench/options.hpp"
#include "tools/bench/results.hpp"

namespace gpuio::bench {

std::string to_json(const Machine& machine, const Options& options,
                    const std::vector<Result>& results);

}  // namespace gpuio::bench
