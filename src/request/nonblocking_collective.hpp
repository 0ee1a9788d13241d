#pragma once

#include "collective/collective.hpp"

namespace gpuio {

// Joins the MPI's own nonblocking collective with a host copy of the buffer. It waits for no peer,
// so the ranks cannot agree on anything, and a failure is reported only on its rank, at the wait.
MPI_Request start_collective(File& file, const gpuio_access& access, Classified own);

}  // namespace gpuio
