#pragma once

#include "device/cuda_driver.hpp"
#include "device/device.hpp"

namespace gpuio {

// For a buffer of `context`.
std::unique_ptr<Fence> cuda_fence(const CudaDriver& driver, CUcontext context, Sync sync);
std::unique_ptr<Fence> cuda_fence_on(const CudaDriver& driver, CUcontext context, CUstream stream);

}  // namespace gpuio
