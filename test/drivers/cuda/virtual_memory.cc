// Reservations, and the physical memory mapped into them.
#include <utility>

#include "cuda/driver.h"

namespace softgpu::cuda {
namespace {

constexpr size_t kGranularity = size_t{2} << 20;

void require_granular(size_t size, Address address = 0) {
  require_value(size > 0 && size % kGranularity == 0 && address % kGranularity == 0,
                "not a multiple of the granularity");
}

CUdevice device_at(const CUmemLocation& location) {
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE, CUDA_ERROR_NOT_SUPPORTED,
          "only access by devices is modelled");
  return checked_device(location.id);
}

// HOST and HOST_NUMA, which older headers lack, follow DEVICE.
bool is_host(const CUmemLocation& location) { return location.type > CU_MEM_LOCATION_TYPE_DEVICE; }

CUdevice device_of(const CUmemAllocationProp* properties) {
  require_value(properties != nullptr && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED,
                "the allocation type must be PINNED");
  return is_host(properties->location) ? 0 : device_at(properties->location);
}

std::vector<Region*> whole_mappings(Address address, size_t size) {
  auto regions = engine().memory.cover(address, size);
  require_value(!regions.empty() && regions.front()->begin == address &&
                    regions.back()->end() == address + size,
                "not a run of whole mappings");
  for (const Region* region : regions) require_value(region->kind == Kind::kMapping, "not mapped");
  return regions;
}

}  // namespace

const std::pair<const Address, size_t>* find_reservation(Address address) {
  const auto above = state().reservations.upper_bound(address);
  if (above == state().reservations.begin()) return nullptr;
  const auto& reservation = *std::prev(above);
  return address - reservation.first < reservation.second ? &reservation : nullptr;
}

#pragma GCC visibility push(default)
extern "C" {

CUresult cuMemGetAllocationGranularity(size_t* granularity, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags /*option*/) {
  return call(__func__, [&] {
    device_of(properties);
    output(granularity) = kGranularity;
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment,
                             CUdeviceptr /*hint*/, unsigned long long flags) {
  return call(__func__, [&] {
    require_granular(size);
    require_value(flags == 0 && (alignment & (alignment - 1)) == 0, "bad flags or alignment");
    CUdeviceptr& result = output(address);
    result = engine().memory.arena().take(size, std::max(alignment, kGranularity));
    if (result == 0) return CUDA_ERROR_OUT_OF_MEMORY;
    state().reservations[result] = size;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
  return call(__func__, [&] {
    const auto found = state().reservations.find(address);
    require_value(found != state().reservations.end() && found->second == size,
                  "not a whole reservation");
    require_value(!engine().memory.overlaps(address, size), "the reservation is still mapped");
    state().reservations.erase(found);
    engine().memory.arena().give_back(address, size);
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  return call(__func__, [&] {
    require_granular(size);
    require_value(handle != nullptr && flags == 0, "a null result, or flags");
    const CUdevice device = device_of(properties);
    Bytes bytes = engine().memory.device_bytes(device, size);
    if (!bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = new_handle();
    state().physicals.emplace(
        *handle, Physical{device, is_host(properties->location), size, std::move(bytes)});
    return CUDA_SUCCESS;
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call(__func__,
              [&] { require_value(state().physicals.erase(handle) == 1, "no such allocation"); });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return call(__func__, [&] {
    require_granular(size, address);
    const auto found = state().physicals.find(handle);
    require_value(found != state().physicals.end(), "no such allocation");
    const Physical& physical = found->second;
    require_value(offset == 0 && flags == 0 && size <= physical.size, "bad offset, flags or size");
    const auto* reservation = find_reservation(address);
    require_value(reservation && address + size <= reservation->first + reservation->second,
                  "outside a reservation");
    require_value(!engine().memory.overlaps(address, size), "already mapped");
    Region region{Kind::kMapping, size, nullptr, physical.device};
    region.host_located = physical.host_located;
    region.begin = address;
    // Counted apart from the handle's reference, for in_use().
    region.bytes = Bytes(physical.bytes.get(), [keep = physical.bytes](std::byte* /*bytes*/) {});
    engine().memory.adopt(std::move(region));
  });
}

// A mapping's flags have a bit for each device with access.
CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* access,
                        size_t count) {
  return call(__func__, [&] {
    require_value(access != nullptr && count > 0, "no access descriptors");
    for (Region* region : whole_mappings(address, size)) {
      for (size_t i = 0; i < count; ++i) {
        const unsigned bit = 1U << device_at(access[i].location);
        const bool granted = access[i].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
        region->flags = granted ? region->flags | bit : region->flags & ~bit;
      }
    }
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return call(__func__, [&] {
    for (const Region* region : whole_mappings(address, size)) {
      if (region->in_use()) note_violation("unmapping memory that queued work uses");
      engine().memory.release(region->begin);
    }
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
