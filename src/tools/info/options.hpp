#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace gpuio::info {

struct Options {
  enum class Action { kList, kCheck, kHelp, kVersion };

  Action action = Action::kList;
  std::string folder;
  std::string gpu = "auto";
  bool preload = true;
};

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws UsageError.
Options parse_options(const std::vector<std::string>& arguments);

void print_help();

}  // namespace gpuio::info
