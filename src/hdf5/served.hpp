#pragma once

#include <mpi.h>

namespace gpuio::hdf5 {

// Whether libgpuio.so takes device pointers for this file. Any value may be asked about.
bool is_served(MPI_File file);

}  // namespace gpuio::hdf5
