// ROMIO's file of hints, as people write it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/settings.hpp"

namespace gpuio {

using HintMap = std::map<std::string, std::string>;

// A line is a key, then spaces, tabs or "=", then its value. "#" starts a comment. Of two lines
// with one key the first counts, as in ROMIO. The case of gpuio's and ROMIO's keys does not matter.
HintMap parse_hints_file(std::string_view text);

// From the file that ROMIO_HINTS names, or else /etc/romio-hints. It is read once. A line that can
// be no hint draws a message and is left out. Ahead of it come the hints that Cray's variable
// MPICH_MPIIO_HINTS gives for the file of this name, or without a name, for every file.
HintMap hints_from_file(const char* name = nullptr);

// One sentence for each of the MPI's hints in that file that a job without gpuio reads otherwise.
std::vector<std::string> hints_that_need_gpuio();

// Leaves out gpuio's settings whose variables are set, since those override the file.
HintMap unless_in_environment(HintMap from_file);

void apply_hints(Settings& settings, const HintMap& hints);

// The defaults, overridden by the hints file and then by the environment: for calls that belong to
// no MPI file.
Settings settings_of_process();

}  // namespace gpuio
