// GPUDirect Storage: libcufile moves the bytes between the GPU and the disk.
#pragma once

#include <optional>

#include "direct/extent.hpp"

namespace gpuio {

// As run_fast_path. The file has a direct descriptor. If cuFile fails part of the way, this returns
// nothing too: the next path moves all of the job again, and reports an error that is the file's.
std::optional<Bytes> run_cufile(Descriptor& file, const Job& job, const Extent& extent);

}  // namespace gpuio
