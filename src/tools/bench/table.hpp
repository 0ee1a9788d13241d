// The results for a person, on standard output, printed as they come.
#pragma once

#include <vector>

#include "tools/bench/machine.hpp"
#include "tools/bench/options.hpp"
#include "tools/bench/results.hpp"

namespace gpuio::bench {

void print_heading(const Machine& machine, const Options& options);
void print_workload(const std::vector<Result>& directions);
void print_legend();

}  // namespace gpuio::bench
