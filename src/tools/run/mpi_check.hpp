#pragma once

#include <string>

namespace gpuio::tools {

// Throws if the program, which is looked for as execvp does, has an MPI that gpuio cannot serve.
// Comes after preload_doors.
void check_mpi_of(const std::string& program);

}  // namespace gpuio::tools
