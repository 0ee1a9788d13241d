#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/run/dependencies.hpp"

namespace gpuio::tools {

// Python loads its MPI and its C++ library late, so the loader cannot tell which they will be. If
// `program` is a Python or a script for one, this asks that Python, under this LD_PRELOAD.
std::vector<Dependency> late_libraries_of(const std::filesystem::path& program,
                                          const std::string& preload);

}  // namespace gpuio::tools
