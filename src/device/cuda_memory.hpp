// The memory that gpuio itself takes from CUDA. Both give null if the driver refuses.
#pragma once

#include "device/cuda_driver.hpp"
#include "device/device.hpp"

namespace gpuio {

// Pins `in_place`, or with null, memory of its own.
std::unique_ptr<PinnedMemory> cuda_pin(const CudaDriver& driver, CUcontext context,
                                       std::byte* in_place, Bytes size);

// Virtual memory where the driver has it, since that outlives a device reset.
std::unique_ptr<DeviceMemory> cuda_allocate(const CudaDriver& driver, CUcontext context,
                                            Bytes size);

}  // namespace gpuio
