#pragma once

#include <mpi.h>

namespace gpuio {

struct Opening {
  MPI_Comm comm;  // MPI_COMM_NULL in any other call.
  const char* name;
  int* mode;
};

// The application's hints, with those of the MPI's that gpuio knows spelt as the MPI reads them:
// ROMIO takes "8M" for 8 bytes. Returns `given` itself if that changes nothing.
//
// They forbid the MPI to sieve writes, unless gpuio is off for the file.
//
// Before an open, this is collective. It then adds the first rank's
// ROMIO_HINTS file, and gives all ranks that rank's values of the MPI's hints, since ROMIO hangs if
// they differ. If it creates the file, to stripe it, it takes MPI_MODE_EXCL out of the mode.
MPI_Info plain_hints(const Opening& opening, MPI_Info given);

// What that has found for the open that this thread is in.
struct BeforeOpen {
  bool absent = false;         // On the first rank: the file is on Lustre, and did not exist.
  bool out_of_memory = false;  // On some rank, so the MPI has the hints as they were given.
};
BeforeOpen before_this_open();

}  // namespace gpuio
