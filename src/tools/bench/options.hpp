#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/bench/methods.hpp"
#include "tools/bench/mpi.hpp"
#include "tools/bench/workloads.hpp"

namespace gpuio::bench {

struct Options {
  enum class Action { kMeasure, kDraw, kTune, kPrintDevice };

  Action action = Action::kMeasure;
  std::string dir = ".";
  int repeat = 9;
  double scale = 1;
  std::vector<Workload> workloads;  // If empty, all that the number of ranks allows.
  std::vector<Method> methods;      // gpuio is always the first.
  std::vector<Direction> directions = {Direction::kWrite, Direction::kRead};
  std::string gpu = "auto";
  bool preload = true;
  bool threads = false;
  bool sweep = false;
  Hints hints;
  std::string json;
  std::string chart;
  std::vector<std::string> saved_runs;
};

// Nothing if it has printed the help or the version. Throws tools::UsageError. Makes no MPI call.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace gpuio::bench
