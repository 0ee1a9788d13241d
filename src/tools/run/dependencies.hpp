#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gpuio::tools {

using Variables = std::map<std::string, std::string>;

// What a command prints when these are added to its environment. Its errors are discarded.
std::string output_of(const std::vector<std::string>& command, const Variables& variables);

struct Dependency {
  std::string name;  // As it was asked for.
  std::string path;  // Empty if it is not found.
};

// The libraries that a program would start with, under this LD_PRELOAD, in the order in which they
// are searched for symbols. Runs none of its code. Empty unless it is a dynamic program for this
// CPU.
std::vector<Dependency> dependencies_of(const std::filesystem::path& program,
                                        const std::string& preload);

}  // namespace gpuio::tools
