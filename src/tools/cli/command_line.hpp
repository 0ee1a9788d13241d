// The tools' options. Only this unit includes CLI11, which is slow to compile.
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace gpuio::tools {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What an option's `apply` throws to refuse a value: the words that follow "--name takes".
struct Accepts : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Option {
  std::string name;
  std::string value;  // Its name in the help; empty for a flag. "a|b" allows only those words.
  std::string help;
  std::function<void(const std::string&)> apply;  // Called for each time that it is given.
};

struct Command {
  std::string name;
  std::string introduction;
  std::vector<Option> options;  // --help and --version are added.
  std::string footer;
  bool runs_a_program = false;  // Then the options end at the first word that is none.
};

// Returns the program and its arguments, if the command runs one, or nothing if it has printed the
// help or the version. Throws UsageError.
std::optional<std::vector<std::string>> parse(const Command& command, int argc, char** argv);

}  // namespace gpuio::tools
