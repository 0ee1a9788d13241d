#include "tools/info/options.hpp"

#include "tools/cli/command_line.hpp"

namespace gpuio::info {

std::optional<Options> parse_options(int argc, char** argv) {
  using Text = const std::string&;
  Options options;
  const tools::Command command{
      "gpuio-info",
      "Lists the MPI, the GPU drivers and devices, gpuio's libraries and its settings.\n"
      "To check an installation: [mpiexec -n RANKS] gpuio-info --check DIR\n",
      {{"--check", "DIR", "write device memory to a file in DIR, read it back, and say what to fix",
        [&](Text text) { options.folder = text; }},
       {"--gpu", "auto|cuda|ze|hip", "the API to check (default: the first with a device)",
        [&](Text text) { options.gpu = text; }},
       {"--door", "preload|none", "none: preload nothing, for an MPI with gpuio built in",
        [&](Text text) { options.preload = text == "preload"; }}},
      "The exit status is 1 if the check fails, and 2 for a bad option."};
  if (!tools::parse(command, argc, argv)) return std::nullopt;
  if (!options.checks() && argc > 1) throw tools::UsageError("--gpu and --door go with --check");
  return options;
}

}  // namespace gpuio::info
