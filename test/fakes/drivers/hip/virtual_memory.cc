// Each mapping is an allocation of its own to the other calls.
#include "engine/virtual_memory.h"

#include "hip/runtime.h"

namespace softgpu::hip {
namespace {

VirtualMemory& virtual_memory() {
  static auto* const instance = new VirtualMemory(hipErrorInvalidValue);
  require(rocm() >= 6, hipErrorNotSupported, "virtual memory before ROCm 6");
  return *instance;
}

hipError_t unless_short(const void* result) {
  return result != nullptr ? hipSuccess : hipErrorOutOfMemory;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

hipError_t hipMemAddressReserve(void** pointer, size_t size, size_t alignment, void* /*hint*/,
                                unsigned long long /*flags*/) {
  return call(__func__, [&] {
    return unless_short(output(pointer) = pointer_to(virtual_memory().reserve(size, alignment)));
  });
}

hipError_t hipMemAddressFree(void* pointer, size_t size) {
  return call(__func__, [&] { virtual_memory().free(address_of(pointer), size); });
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t size,
                        const hipMemAllocationProp* properties, unsigned long long /*flags*/) {
  return call(__func__, [&] {
    require_value(output(properties).type == hipMemAllocationTypePinned &&
                      properties->location.type == hipMemLocationTypeDevice,
                  "not pinned memory on a device");
    return unless_short(output(handle) = pointer_to<hipMemGenericAllocationHandle_t>(
                            virtual_memory().create(properties->location.id, size)));
  });
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return call(__func__, [&] { virtual_memory().release(address_of(handle)); });
}

hipError_t hipMemMap(void* pointer, size_t size, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
  return call(__func__, [&] {
    require_value(offset == 0 && flags == 0, "an offset, or flags");
    virtual_memory().map(address_of(pointer), size, address_of(handle));
  });
}

hipError_t hipMemUnmap(void* pointer, size_t size) {
  return call(__func__, [&] { virtual_memory().unmap(address_of(pointer), size); });
}

hipError_t hipMemSetAccess(void* pointer, size_t size, const hipMemAccessDesc* access,
                           size_t count) {
  return call(__func__, [&] {
    require_value(count == 1, "only one device's access is modelled");
    for (Region* region : virtual_memory().whole_mappings(address_of(pointer), size))
      region->flags = output(access).flags;
  });
}

hipError_t hipMemGetAccess(unsigned long long* flags, const hipMemLocation* location,
                           void* pointer) {
  return call(__func__, CallType::kHostOnly, [&] {
    require_value(output(location).type == hipMemLocationTypeDevice && pointer != nullptr,
                  "not a device, or a null pointer");
    if (rocm() < 6) return hipSuccess;
    const Region* region = engine().memory.find(address_of(pointer));
    if (region == nullptr || region->kind != Kind::kMapping) return hipErrorInvalidValue;
    output(flags) = region->flags;
    return hipSuccess;
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::hip
