// A workload that is more than one MPI-IO call, and so brings its own methods and checks.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/bench/mpi.hpp"
#include "tools/bench/results.hpp"
#include "tools/gpu/app_gpu.hpp"

namespace gpuio::bench {

// Every member is collective.
class Experiment {
 public:
  // All of it outlives the experiment.
  struct Stage {
    const std::string& workload;
    tools::AppGpu& gpu;
    const std::string& path;  // An empty file.
    const Hints& hints;
    double scale;
  };

  Experiment() = default;
  Experiment(const Experiment&) = delete;
  Experiment& operator=(const Experiment&) = delete;
  virtual ~Experiment() = default;

  virtual std::string description() const = 0;
  virtual std::size_t bytes() const = 0;                 // Of one rank.
  virtual std::vector<std::string> methods() const = 0;  // gpuio is the first.

  // Returns the seconds that count, if those are not all that it took.
  virtual std::optional<double> run(std::size_t method, Direction direction) = 0;

  // Makes source and target differ, calls `run`, and throws unless it moved the right bytes.
  // Returns the number of bytes compared.
  virtual std::size_t verify(Direction direction, const std::function<void()>& run) = 0;

  // False for another program, which moves bytes of its own.
  virtual bool moves_the_data(std::size_t /*method*/) const { return true; }

  // What the table cannot say.
  virtual std::string note(const Result& /*result*/) { return ""; }
};

}  // namespace gpuio::bench
