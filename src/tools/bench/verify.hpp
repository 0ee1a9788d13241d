#pragma once

#include <cstddef>
#include <functional>

#include "tools/bench/buffer.hpp"
#include "tools/bench/scratch_file.hpp"
#include "tools/bench/workloads.hpp"

namespace gpuio::bench {

// Collective. Fills the buffer and the file with different random bytes, calls `run`, and throws
// unless exactly the job's pieces moved: the source and the buffer's gaps must be as they were.
// Returns the number of bytes compared. Its own memory does not grow with the job.
std::size_t verify(const Job& job, Direction direction, const Buffer& buffer,
                   const ScratchFile& file, const std::function<void()>& run);

}  // namespace gpuio::bench
