#pragma once

#include <optional>

#include "file/file.hpp"

namespace gpuio {

// An independent call at an explicit offset on a few contiguous device bytes of `element_size`
// each: one copy and one transfer. For these the general path's planning would cost a fifth of the
// call. Returns nothing, having done nothing, for any other call and for any invalid one.
std::optional<Bytes> run_small(File& file, const gpuio_access& access, Bytes element_size);

}  // namespace gpuio
