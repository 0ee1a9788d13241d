#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "tools/bench/methods.hpp"
#include "tools/bench/mpi.hpp"
#include "tools/bench/workloads.hpp"

namespace gpuio::bench {

struct Options {
  enum class Action { kMeasure, kDraw, kHelp, kVersion, kPrintDevice };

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
  Hints hints;
  std::string json;
  std::string chart;
  std::vector<std::string> saved_runs;
};

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws UsageError. Makes no MPI call.
Options parse_options(const std::vector<std::string>& arguments);

void print_help();

}  // namespace gpuio::bench
