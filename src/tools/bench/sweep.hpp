// Every kind of call at sizes from 4 KiB to 16 MiB, against the MPI's own library.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/results.hpp"
#include "tools/bench/workloads.hpp"

namespace gpuio::bench {

// A kind of call, with a workload for each size on device memory and on host memory.
struct SweepRow {
  std::string name;
  std::string summary;
  std::vector<Workload> workloads;
  bool by_default = true;
};

const std::vector<SweepRow>& sweep_rows();

// One table of gpuio's speed in those of the results that are the sweep's.
void print_sweep(const std::vector<Result>& results);

}  // namespace gpuio::bench
