// What a collective call does before it returns, in each of its manners.
#pragma once

#include "independent/transfer.hpp"

namespace gpuio {

// Every rank of the file calls one of these, whatever its buffer.

// Blocking or split. A failure on any rank is thrown on all. Returns nothing if the original call
// should follow, as on all ranks.
std::optional<Started> run_collective(File& file, const gpuio_access& access, Classified own);

// Nonblocking. It waits for no other rank.
Started start_collective(File& file, const gpuio_access& access, Classified own);

}  // namespace gpuio
