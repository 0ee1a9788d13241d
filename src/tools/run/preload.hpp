#pragma once

#include <filesystem>
#include <string>

namespace gpuio::tools {

// Found from the running program, so that an installation can be moved.
std::filesystem::path library_folder();

std::string current_preload();

// Puts the gpuio libraries that were installed with this program in front of LD_PRELOAD, for the
// next exec. Returns false if it named them all already. Throws if there are none.
bool preload_doors();

}  // namespace gpuio::tools
