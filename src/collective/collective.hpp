#pragma once

#include "collective/party.hpp"

namespace gpuio {

// A blocking or split collective call, which every rank of the file joins whatever its buffer.
// Returns nothing if no rank needs staging and the original call should follow. A failure on any
// rank is thrown on all.
std::optional<Started> run_collective(File& file, const gpuio_access& access, Classified own);

// What follows the survey, when all ranks stay until it is over: two-phase I/O, ours or the MPI's.
// Returns nothing if each rank is to move its own bytes.
std::optional<Bytes> run_together(Party& party, CollectiveRoute route);

}  // namespace gpuio
