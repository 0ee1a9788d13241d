#pragma once

#include "tools/bench/mpi.hpp"
#include "tools/gpu/app_gpu.hpp"
#include "tools/info/trial_file.hpp"

namespace gpuio::info {

enum class Call { kIndependent, kCollective, kNonblocking };

// Overwrites this rank's part of the file with POSIX calls.
void clear(const TrialFile& trial);

// Collective. Writes device memory through `file`, which has `trial` open, and compares a POSIX
// read; then reads it back to the device. Throws Problem on all ranks or none.
void round_trip(Call call, tools::AppGpu& gpu, const TrialFile& trial, bench::File& file);

}  // namespace gpuio::info
