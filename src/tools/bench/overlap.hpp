// Experiments on how much of a call's time a nonblocking or split call hides.
#pragma once

#include <memory>

#include "tools/bench/workloads.hpp"

namespace gpuio::bench {

std::unique_ptr<Experiment> independent_overlap(const Experiment::Stage& stage, Job job);
// Also times split calls, and both kinds with no computation.
std::unique_ptr<Experiment> collective_overlap(const Experiment::Stage& stage, Job job);

}  // namespace gpuio::bench
