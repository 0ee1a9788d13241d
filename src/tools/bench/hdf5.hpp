// The HDF5 workloads are in a module, so that gpuio-bench starts where there is no HDF5.
#pragma once

#include <memory>

#include "tools/bench/experiment.hpp"

extern "C" gpuio::bench::Experiment* gpuio_bench_new_hdf5(
    const gpuio::bench::Experiment::Stage& stage);

namespace gpuio::bench {

// Why the module cannot be loaded. Empty if it can.
std::string why_no_hdf5();

std::unique_ptr<Experiment> hdf5_experiment(const Experiment::Stage& stage);

}  // namespace gpuio::bench
