// Transfers that involve no other rank. Each returns the packed bytes moved.
#pragma once

#include "pipeline/job.hpp"

namespace gpuio {

// A job that has been placed.
Bytes run_independent(File& file, Job& job);

// At the shared pointer. With `exclusive`, no other rank is using it, so it may move in steps.
Bytes run_shared(File& file, Job& job, bool exclusive);

}  // namespace gpuio
