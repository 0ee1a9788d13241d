#pragma once

#include <filesystem>
#include <string>

namespace gpuio::tools {

// Found from the running program, so that an installation can be moved.
std::filesystem::path library_folder();

// The path of a library in that folder. Throws if it is missing.
std::string installed(const char* library);

std::string current_preload();

// Darshan records the application's own calls only if it comes before gpuio.
constexpr const char* kProfiler = "libdarshan";

// Whether the name of the library's file starts with `name`.
bool is_named(const std::string& library, const std::string& name);

// Each puts a library at that end of LD_PRELOAD, for the next exec.
void preload_first(const std::string& library);
void preload_last(const std::string& library);

// Puts the gpuio libraries that were installed with this program in front of LD_PRELOAD, for the
// next exec. Returns false if it named them all already. Throws if there are none.
bool preload_frontends();

}  // namespace gpuio::tools
