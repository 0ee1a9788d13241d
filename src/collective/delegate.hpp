#pragma once

#include "collective/party.hpp"

namespace gpuio {

// Runs a collective as rounds of the MPI's own, each over one window of the file. The copies of the
// next round overlap this one. A failure on any rank is thrown on all. Every rank has a job.
Bytes run_delegated(Party& party, const CollectiveRoute& route);

}  // namespace gpuio
