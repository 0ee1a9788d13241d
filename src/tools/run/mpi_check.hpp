#pragma once

#include <string>

namespace gpuio::tools {

// Adds to LD_PRELOAD whatever library of the program gpuio's own would displace: its MPI, above
// all. Throws if that MPI is one that gpuio cannot serve. The program is looked for as execvp does.
// Comes after preload_frontends.
void keep_libraries_of(const std::string& program);

}  // namespace gpuio::tools
