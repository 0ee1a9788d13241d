// What a chart shows: gpuio's speed beside that of the best other method.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tools/bench/options.hpp"

namespace gpuio::bench {

struct Chart {
  // Speeds are in bytes a second.
  struct Pair {
    double gpuio = 0;
    double rival = 0;
    std::string rival_name;
  };
  struct Row {
    std::string workload;
    std::string size;
    std::size_t machine = 0;
    std::map<Direction, Pair> pairs;
  };
  struct Machine {
    std::string hardware;
    std::string software;
  };

  // Adds the workloads and directions that `options` selects from what --json wrote.
  void add_run(std::string_view json, const Options& options);

  std::vector<Machine> machines;
  std::vector<Row> rows;
};

}  // namespace gpuio::bench
