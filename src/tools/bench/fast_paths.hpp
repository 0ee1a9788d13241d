// Experiments that compare one of gpuio's optional paths with gpuio without it.
#pragma once

#include <memory>

#include "tools/bench/workloads.hpp"

namespace gpuio::bench {

std::unique_ptr<Experiment> direct_experiment(const Experiment::Stage& stage);
std::unique_ptr<Experiment> direct_new_file_experiment(const Experiment::Stage& stage);
std::unique_ptr<Experiment> cufile_experiment(const Experiment::Stage& stage);
std::unique_ptr<Experiment> overlap_experiment(const Experiment::Stage& stage);
std::unique_ptr<Experiment> kernel_experiment(const Experiment::Stage& stage, Job job);

}  // namespace gpuio::bench
