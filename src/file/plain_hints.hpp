#pragma once

#include <mpi.h>

namespace gpuio {

// The application's hints, with those of the MPI's that gpuio knows spelt as the MPI reads them:
// ROMIO takes "8M" for 8 bytes. Returns `given` itself if that changes nothing.
//
// They forbid the MPI to sieve writes, unless gpuio is off for the file.
//
// With the communicator and the name of an open, this is collective. It then adds the first rank's
// ROMIO_HINTS file, and gives all ranks that rank's values of the MPI's hints, since ROMIO hangs if
// they differ.
MPI_Info plain_hints(MPI_Comm opening, const char* name, MPI_Info given);

}  // namespace gpuio
