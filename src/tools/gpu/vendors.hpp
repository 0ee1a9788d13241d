#pragma once

#include <memory>

#include "tools/gpu/app_gpu.hpp"

namespace gpuio::tools {

std::unique_ptr<AppGpu> open_cuda(int ordinal);
std::unique_ptr<AppGpu> open_level_zero(int ordinal);
std::unique_ptr<AppGpu> open_hip(int ordinal);

}  // namespace gpuio::tools
