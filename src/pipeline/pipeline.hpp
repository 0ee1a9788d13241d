#pragma once

#include "pipeline/stage.hpp"
#include "store/storage.hpp"

namespace gpuio {

// Moves a job through `slots`, overlapping the device's copies with the storage's calls.
// Returns the packed bytes moved. It makes no MPI call of its own.
Bytes run_pipeline(const Job& job, Storage& storage, Slots slots);

}  // namespace gpuio
