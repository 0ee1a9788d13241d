#pragma once

#include "collective/participant.hpp"

namespace gpuio {

// Runs a blocking collective as rounds of the MPI's own, each over one window of the file. The
// copies of the next round overlap this one. A failure on any rank is thrown on all. Returns false,
// on all, for a write that leaves a hole, which the MPI would rewrite.
bool run_delegated(Participant& self, const CollectiveRoute& route);

}  // namespace gpuio
