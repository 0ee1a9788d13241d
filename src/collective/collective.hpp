#pragma once

#include <optional>

#include "pipeline/job.hpp"

namespace gpuio {

// What one rank has found out about its own buffer.
struct Classified {
  std::optional<Memory> memory;
  std::optional<Failure> failure;
  bool staged = false;  // The MPI cannot be given the call as it is.
};

// A blocking collective call, which every rank of the file joins whatever its buffer. Returns the
// packed bytes moved, or nothing if no rank has device memory and the original call should follow.
// A failure on any rank is thrown on all.
std::optional<Bytes> run_collective(File& file, const gpuio_access& access, Classified own);

}  // namespace gpuio
