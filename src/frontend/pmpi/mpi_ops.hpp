#pragma once

#include "store/file_ops.h"

namespace gpuio::pmpi {

// The core's way to PMPI_File_*. Its handle points to an MPI_File.
extern const gpuio_file_ops kMpiOps;

}  // namespace gpuio::pmpi
