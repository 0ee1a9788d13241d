#pragma once

#include "pipeline/job.hpp"

namespace gpuio {

// With more than one round of its own in a call, a ROMIO aggregator whose write fails leaves while
// its peers wait, so `window` should be what the MPI takes in one.
//
// Runs a collective as rounds of the MPI's own, each over one window of the file. A failure on
// any rank is thrown on all. `window` must be the same on every rank; kNoLimit asks for one round.
Bytes run_delegated(File& file, const Job& job, Bytes window);

}  // namespace gpuio
