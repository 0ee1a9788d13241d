// The workloads of HDF5, PnetCDF and netCDF are in modules, so that the tools start without those.
#pragma once

#include <memory>

#include "tools/bench/experiment.hpp"

extern "C" {
gpuio::bench::Experiment* gpuio_bench_new(const gpuio::bench::Experiment::Stage& stage);
}

namespace gpuio::bench {

// A workload's name starts with its library's, as in "hdf5-float". Empty if it can run.
std::string why_not_in_library(const std::string& workload);

std::unique_ptr<Experiment> library_experiment(const Experiment::Stage& stage);

}  // namespace gpuio::bench
