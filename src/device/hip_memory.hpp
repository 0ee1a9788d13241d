// The memory that gpuio itself takes from HIP. Both give null if the runtime refuses.
#pragma once

#include "device/hip_runtime.hpp"

namespace gpuio::hip {

// Pins `in_place`, or with null, memory of its own.
std::unique_ptr<PinnedMemory> pin(const Runtime& hip, int device, std::byte* in_place, Bytes size);

std::unique_ptr<DeviceMemory> allocate(const Runtime& hip, int device, Bytes size);

}  // namespace gpuio::hip
