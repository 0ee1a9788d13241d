#pragma once

#include <optional>
#include <string>

namespace gpuio::tools {

// The ABI of the MPI library with this file name or soname, such as "MPICH 12". Nothing for any
// other library, an MPI's language bindings included.
std::optional<std::string> mpi_abi_of(const std::string& library);

}  // namespace gpuio::tools
