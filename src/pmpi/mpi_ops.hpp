#pragma once

#include "store/file_ops.h"

namespace gpuio::pmpi {

// The core's way to PMPI_File_*. Its handle points to an MPI_File.
extern const gpuio_file_ops kMpiOps;

// A gpuio_representation: GPUIO_NATIVE for any name that is not one of the others'.
int representation_named(const char* datarep);
const char* name_of(int representation);

}  // namespace gpuio::pmpi
