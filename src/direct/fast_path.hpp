// Transfers that go round the page cache, through a descriptor of our own.
#pragma once

#include <optional>

#include "pipeline/job.hpp"

namespace gpuio {

inline bool wants_fast_path(const Job& job) {
  return job.setup().settings.direct || job.setup().settings.cufile;
}

// Tells the statistics why.
std::nullopt_t decline_fast_path(const Settings& settings, const std::string& why);

// Moves a placed job outside atomic mode, and returns the packed bytes moved. Returns nothing, and
// tells the statistics why, if the ordinary pipeline is to move it. It makes no MPI call.
std::optional<Bytes> run_fast_path(Descriptor& file, const Job& job);

}  // namespace gpuio
