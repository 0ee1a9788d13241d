#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "tools/bench/mpi.hpp"

namespace gpuio::bench {

struct Measurement {
  std::string method;
  std::vector<double> seconds;            // The slowest rank's, for each repetition.
  std::optional<double> peak_host_bytes;  // The largest rank's.
  std::size_t verified_bytes = 0;         // Rank 0's.

  double median() const;
  // The distance between the quartiles, as a share of the median.
  double spread() const;
};

// One workload in one direction.
struct Result {
  std::string workload;
  std::string description;
  Direction direction = Direction::kWrite;
  std::size_t bytes = 0;                  // Of all ranks together.
  std::vector<Measurement> measurements;  // gpuio's is the first.
  std::string note = {};

  double bytes_per_second(const Measurement& of) const {
    return static_cast<double>(bytes) / of.median();
  }
  // Above 1, gpuio is the faster.
  double gpuio_speedup(const Measurement& over) const {
    return over.median() / measurements.front().median();
  }
};

}  // namespace gpuio::bench
