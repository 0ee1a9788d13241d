#pragma once

#include "device/hip_runtime.hpp"

namespace gpuio::hip {

// For a buffer on `device`, which is in this life.
std::unique_ptr<Fence> fence(const Runtime& hip, int device, Life life, Sync sync);
std::unique_ptr<Fence> fence_on(const Runtime& hip, Life life, hipStream_t stream);

}  // namespace gpuio::hip
