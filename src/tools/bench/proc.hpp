#pragma once

#include <fstream>
#include <optional>
#include <string>

namespace gpuio::bench {

// The value of the first "key: value" line of a file in /proc.
inline std::optional<std::string> proc_field(const char* path, const std::string& key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.compare(0, key.size(), key) != 0) continue;
    const std::size_t value = line.find_first_not_of(": \t", key.size());
    if (value != std::string::npos) return line.substr(value);
  }
  return std::nullopt;
}

}  // namespace gpuio::bench
