#include "device/hsa_queries.hpp"

#include <array>
#include <cstdio>

namespace gpuio {

bool HsaQueries::started() const {
  std::uint16_t major = 0;
  return present() &&
         hsa_system_get_info(HSA_SYSTEM_INFO_VERSION_MAJOR, &major) == HSA_STATUS_SUCCESS;
}

std::optional<hsa_amd_pointer_info_t> HsaQueries::info(Address address) const {
  if (address.null() || hsa_amd_pointer_info == nullptr || hsa_agent_get_info == nullptr)
    return std::nullopt;
  hsa_amd_pointer_info_t found{};
  found.size = sizeof found;
  const hsa_status_t status =
      hsa_amd_pointer_info(pointer_to(address), &found, nullptr, nullptr, nullptr);
  if (status != HSA_STATUS_SUCCESS || found.type == HSA_EXT_POINTER_TYPE_UNKNOWN)
    return std::nullopt;
  return found;
}

std::optional<HsaQueries::GpuAllocation> HsaQueries::gpu_allocation(Address address) const {
  const auto found = info(address);
  // Locked host memory names a GPU as its owner too.
  if (!found || found->type == HSA_EXT_POINTER_TYPE_LOCKED ||
      !is(found->agentOwner, HSA_DEVICE_TYPE_GPU))
    return std::nullopt;
  const Range bounds =
      range_around(address, address_of(found->agentBaseAddress), found->sizeInBytes);
  if (bounds.empty()) return std::nullopt;
  return GpuAllocation{bounds, found->agentOwner};
}

bool HsaQueries::is(hsa_agent_t agent, hsa_device_type_t type) const {
  hsa_device_type_t actual{};
  return agent.handle != 0 &&
         hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &actual) == HSA_STATUS_SUCCESS &&
         actual == type;
}

std::string HsaQueries::chip_of(hsa_agent_t gpu) const {
  std::array<char, 64 + 1> name{};
  return hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, name.data()) == HSA_STATUS_SUCCESS
             ? name.data()
             : "unknown";
}

std::string HsaQueries::bus_of(hsa_agent_t gpu) const {
  std::uint32_t domain = 0;
  std::uint32_t place = 0;
  const auto ask = [&](hsa_amd_agent_info_t what, std::uint32_t& answer) {
    return hsa_agent_get_info(gpu, static_cast<hsa_agent_info_t>(what), &answer) ==
           HSA_STATUS_SUCCESS;
  };
  if (!ask(HSA_AMD_AGENT_INFO_DOMAIN, domain) || !ask(HSA_AMD_AGENT_INFO_BDFID, place)) return "";
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%04x:%02x:%02x.%x", domain, place >> 8 & 0xff,
                place >> 3 & 0x1f, place & 7);
  return text.data();
}

double amd_copy_nanoseconds(const Device& device, const Box& box) {
  constexpr double kOwnCopy = 2000;
  const bool whole = (box.rows.step | box.rows.packed_step) % 4 == 0;
  return static_cast<double>(box.runs()) * (whole ? device.traits().row_nanoseconds : kOwnCopy);
}

}  // namespace gpuio
