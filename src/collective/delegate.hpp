#pragma once

#include "pipeline/job.hpp"

namespace gpuio {

// Runs a collective as rounds of the MPI's own, each over one window of the file. A failure on
// any rank is thrown on all. `window` must be the same on every rank; kNoLimit asks for one round.
// Otherwise it should be what the MPI takes at a time: with several rounds of its own in a call, a
// ROMIO aggregator whose write fails leaves while its peers wait.
Bytes run_delegated(File& file, const Job& job, Bytes window);

}  // namespace gpuio
