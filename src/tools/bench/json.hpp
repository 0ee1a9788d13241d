// A run's results as --json writes them and --from reads them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/bench/machine.hpp"
#include "tools/bench/options.hpp"
#include "tools/bench/results.hpp"

namespace gpuio::bench {

std::string to_json(const Machine& machine, const Options& options,
                    const std::vector<Result>& results);

struct SavedResult {
  std::string workload;
  Direction direction;
  double bytes;
  std::vector<std::pair<std::string, double>> speeds;  // Of each method, in bytes a second.
};

// The part that a chart needs.
struct SavedRun {
  std::string version;
  Machine machine;
  std::vector<SavedResult> results;
};

// Throws a std::exception that says what is wrong.
SavedRun read_run(std::string_view json);

}  // namespace gpuio::bench
