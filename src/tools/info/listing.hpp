#pragma once

namespace gpuio::info {

// Local, but after MPI_Init: an MPI knows only then whether it is GPU-aware.
void print_listing();

}  // namespace gpuio::info
