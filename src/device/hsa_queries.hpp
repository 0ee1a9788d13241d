#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <optional>
#include <string>

#include "device/device.hpp"
#include "support/shared_library.hpp"

namespace gpuio {

// What AMD's HSA runtime, which lies under both HIP and OpenMP offload, knows of memory. No call
// here starts it.
struct HsaQueries {
  struct GpuAllocation {
    Range bounds;  // From the address that was asked about.
    hsa_agent_t gpu;
  };

  bool present() const { return hsa_system_get_info != nullptr; }
  bool started() const;

  // Null for an address that the runtime does not know.
  std::optional<hsa_amd_pointer_info_t> info(Address address) const;
  std::optional<GpuAllocation> gpu_allocation(Address address) const;

  bool is(hsa_agent_t agent, hsa_device_type_t type) const;
  std::string chip_of(hsa_agent_t gpu) const;  // Such as "gfx90a".
  std::string bus_of(hsa_agent_t gpu) const;   // Such as "0000:c1:00.0".

  SharedLibrary library;
  GPUIO_OPTIONAL_SYMBOL(hsa_system_get_info, decltype(::hsa_system_get_info));
  GPUIO_OPTIONAL_SYMBOL(hsa_agent_get_info, decltype(::hsa_agent_get_info));
  GPUIO_OPTIONAL_SYMBOL(hsa_amd_pointer_info, decltype(::hsa_amd_pointer_info));
};

// Unless 4 divides both pitches, each row is a copy of its own.
double amd_copy_nanoseconds(const Device& device, const Box& box);

}  // namespace gpuio
