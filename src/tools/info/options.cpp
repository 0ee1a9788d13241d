#include "tools/info/options.hpp"

#include <cstdio>

namespace gpuio::info {
namespace {

void apply(const std::string& name, const std::string& value, Options& options) {
  const auto require = [&](bool valid, const char* accepted) {
    if (valid) return;
    throw UsageError(name + " takes " + accepted + (value.empty() ? "" : ", not '" + value + "'"));
  };
  if (name == "--check") {
    require(!value.empty(), "a folder");
    options.action = Options::Action::kCheck;
    options.folder = value;
  } else if (name == "--gpu") {
    require(value == "auto" || value == "cuda" || value == "ze" || value == "hip",
            "one of auto, cuda, ze, hip");
    options.gpu = value;
  } else if (name == "--door") {
    require(value == "preload" || value == "none", "one of preload, none");
    options.preload = value == "preload";
  } else {
    throw UsageError("unknown option '" + name + "'");
  }
}

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& argument = *next++;
    if (argument == "--help" || argument == "-h" || argument == "--version") {
      options.action = argument == "--version" ? Options::Action::kVersion : Options::Action::kHelp;
      return options;
    }
    const std::size_t equals = argument.find('=');
    if (equals != std::string::npos) {
      apply(argument.substr(0, equals), argument.substr(equals + 1), options);
    } else {
      apply(argument, next != arguments.end() ? *next++ : "", options);
    }
  }
  if (options.action == Options::Action::kList && !arguments.empty()) {
    throw UsageError("--gpu and --door go with --check");
  }
  return options;
}

void print_help() {
  std::fputs(R"(Usage: gpuio-info
       [mpiexec -n RANKS] gpuio-info --check DIR [OPTION]...

Lists the MPI, the GPU drivers and devices, gpuio's libraries and its settings.

  --check DIR             write device memory to a file in DIR, read it back,
                          compare with POSIX I/O, and say what to fix
  --gpu auto|cuda|ze|hip  the API to check (default: the first with a device)
  --door preload|none     none: preload nothing, for an MPI with gpuio built in
  --help                  print this text
  --version               print the version

The exit status is 1 if the check fails, and 2 for a bad option.
)",
             stdout);
}

}  // namespace gpuio::info
