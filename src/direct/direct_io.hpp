// Direct I/O between the pinned slots and the disk.
#pragma once

#include <optional>

#include "direct/extent.hpp"

namespace gpuio {

// As run_fast_path. The file has a direct descriptor.
std::optional<Bytes> run_direct(Descriptor& file, const Job& job, const Extent& extent);

}  // namespace gpuio
