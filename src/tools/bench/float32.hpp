#pragma once

#include <memory>

#include "tools/bench/experiment.hpp"

namespace gpuio::bench {

// A field of doubles inside ghost cells, stored as floats: through gpuio_float32 with and without
// the kernel, and with a pinned copy and a vectorised loop by hand.
std::unique_ptr<Experiment> float32_experiment(const Experiment::Stage& stage);

}  // namespace gpuio::bench
