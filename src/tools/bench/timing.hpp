#pragma once

#include <vector>

#include "tools/bench/options.hpp"
#include "tools/bench/progress.hpp"
#include "tools/bench/results.hpp"
#include "tools/bench/workloads.hpp"
#include "tools/gpu/app_gpu.hpp"

namespace gpuio::bench {

// Verifies the methods, then times them in turn on one file.
class Timer {
 public:
  Timer(const Options& options, tools::AppGpu& gpu, Progress& progress)
      : options_(options), gpu_(gpu), progress_(progress) {}

  // Collective. Gives a result for each direction.
  std::vector<Result> measure(const Workload& workload);

 private:
  struct Arena;
  class Contender;

  // One method, in one direction.
  struct Entrant {
    std::string method;
    bool fills_pool = false;
    // Calls its argument between filling the buffers and checking them; gives the bytes compared.
    std::function<std::size_t(const std::function<void()>&)> verify;
    std::function<std::optional<double>()> run;  // As Experiment::run.
  };

  std::vector<Result> measure_job(const Workload& workload);
  std::vector<Result> measure_experiment(const Workload& workload);
  std::vector<Measurement> compare(const std::string& label, const std::vector<Entrant>& entrants);
  Measurement warm_up(const Entrant& entrant);

  const Options& options_;
  tools::AppGpu& gpu_;
  Progress& progress_;
  // gpuio's pool outlives the workload that filled it, and counts against the later ones too.
  double kept_by_gpuio_ = 0;
};

}  // namespace gpuio::bench
