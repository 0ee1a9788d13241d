#pragma once

namespace gpuio::bench {

// Returns if gpuio is loaded. Otherwise starts this program again with it, as gpuio-run would.
// Must come before MPI_Init.
void restart_with_gpuio(char** argv);

}  // namespace gpuio::bench
