// Experiments on blocking writes that return before their data has reached the file.
#pragma once

#include <memory>

#include "tools/bench/workloads.hpp"

namespace gpuio::bench {

// The time inside the call, with a budget of its size, beside that of one copy of its bytes.
std::unique_ptr<Experiment> stall_experiment(const Experiment::Stage& stage, Job job);
// Many calls with their open and close, beside a copy and a write for each.
std::unique_ptr<Experiment> merging_experiment(const Experiment::Stage& stage, Job job);

}  // namespace gpuio::bench
