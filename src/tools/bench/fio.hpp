// fio, as the measure of what a disk can do.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "tools/bench/mpi.hpp"

namespace gpuio::bench {

// Collective, on one node. Rank 0 runs a job for each rank, over `bytes` of the file each, with
// direct I/O and a closing fsync. Gives the time that fio reports, which leaves out its start,
// or nothing if it is not on PATH or fails.
std::optional<double> run_fio(const std::string& path, Direction direction, std::size_t bytes);

}  // namespace gpuio::bench
