#pragma once

#include <vector>

#include "tools/bench/options.hpp"
#include "tools/bench/results.hpp"
#include "tools/bench/workloads.hpp"
#include "tools/gpu/app_gpu.hpp"

namespace gpuio::bench {

// Verifies the methods, then times them in turn on one file.
class Timer {
 public:
  Timer(const Options& options, tools::AppGpu& gpu) : options_(options), gpu_(gpu) {}

  // Collective. Gives a result for each direction.
  std::vector<Result> measure(const Workload& workload);

 private:
  struct Arena;
  class Contender;

  std::vector<Measurement> compare_methods(Arena& arena, Direction direction);
  Measurement warm_up(Arena& arena, Contender& contender);

  const Options& options_;
  tools::AppGpu& gpu_;
  // gpuio's pool outlives the workload that filled it, and counts against the later ones too.
  double kept_by_gpuio_ = 0;
};

}  // namespace gpuio::bench
