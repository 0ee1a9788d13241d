#pragma once

#include <mpi.h>

namespace gpuio {

// Collective: returns once every rank has called it. A rank that runs without gpuio never does, and
// the job would hang in silence, so a long wait draws a message that names that cause.
// Returns all ranks' flags together.
int roll_call(MPI_Comm opening, int flags);

}  // namespace gpuio
