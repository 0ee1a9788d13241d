// Reservations, and the physical memory mapped into them.
#include "engine/virtual_memory.h"

#include "cuda/driver.h"

namespace softgpu::cuda {
namespace {

VirtualMemory& virtual_memory() {
  static auto* const instance = new VirtualMemory(CUDA_ERROR_INVALID_VALUE);
  return *instance;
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

}  // namespace

const std::pair<const Address, size_t>* find_reservation(Address address) {
  return virtual_memory().reservation_of(address);
}

#pragma GCC visibility push(default)
extern "C" {

CUresult cuMemGetAllocationGranularity(size_t* granularity, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags /*option*/) {
  return call(__func__, [&] {
    device_of(properties);
    output(granularity) = VirtualMemory::kGranularity;
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment,
                             CUdeviceptr /*hint*/, unsigned long long flags) {
  return call(__func__, [&] {
    require_value(flags == 0, "flags must be 0");
    CUdeviceptr& result = output(address);
    result = virtual_memory().reserve(size, alignment);
    return result == 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
  return call(__func__, [&] { virtual_memory().free(address, size); });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  return call(__func__, [&] {
    require_value(handle != nullptr && flags == 0, "a null result, or flags");
    const CUdevice device = device_of(properties);
    *handle = virtual_memory().create(device, size, is_host(properties->location));
    return *handle == 0 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call(__func__, [&] { virtual_memory().release(handle); });
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return call(__func__, [&] {
    require_value(offset == 0 && flags == 0, "an offset, or flags");
    virtual_memory().map(address, size, handle);
  });
}

// A mapping's flags have a bit for each device with access.
CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* access,
                        size_t count) {
  return call(__func__, [&] {
    require_value(access != nullptr && count > 0, "no access descriptors");
    for (Region* region : virtual_memory().whole_mappings(address, size)) {
      for (size_t i = 0; i < count; ++i) {
        const unsigned bit = 1U << device_at(access[i].location);
        const bool granted = access[i].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE;
        region->flags = granted ? region->flags | bit : region->flags & ~bit;
      }
    }
  });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return call(__func__, [&] { virtual_memory().unmap(address, size); });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
