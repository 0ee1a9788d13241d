#pragma once

#include <optional>
#include <string>

namespace gpuio::info {

struct Options {
  std::string folder;
  std::string gpu = "auto";
  bool preload = true;

  bool checks() const { return !folder.empty(); }
};

// Nothing if it has printed the help or the version. Throws tools::UsageError.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace gpuio::info
