#include <utility>

#include "ze/driver.h"

namespace softgpu::ze {
namespace {

constexpr int kNoDevice = -1;

ze_result_t allocate(ze_context_handle_t context, Kind kind, size_t size, size_t alignment,
                     ze_device_handle_t handle, void** pointer) {
  find(state().contexts, context);
  void*& result = pointee(pointer);
  require(size > 0, ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "an empty allocation");
  require((alignment & (alignment - 1)) == 0, ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT,
          "an alignment that is not a power of two");
  if (size > kDeviceCapacity) return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
  if (kind == Kind::kPinned && !engine().may_pin()) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;

  Region request{kind, size, context, kNoDevice};
  if (handle != nullptr || kind == Kind::kDevice) {
    const Device& device = find_device(handle);
    request.device = device.index;
    request.subdevice = device.subdevice;
  }
  const Region* region = engine().memory.allocate(std::move(request), alignment);
  if (region == nullptr) {
    return kind == Kind::kDevice ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
                                 : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  }
  result = pointer_to(region->begin);
  return ZE_RESULT_SUCCESS;
}

ze_result_t allocate_device(ze_context_handle_t context,
                            const ze_device_mem_alloc_desc_t* on_device, size_t size,
                            size_t alignment, ze_device_handle_t device, void** pointer) {
  return call("zeMemAllocDevice", [&] {
    structure(on_device, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    return allocate(context, Kind::kDevice, size, alignment, device, pointer);
  });
}

ze_result_t allocate_shared(ze_context_handle_t context,
                            const ze_device_mem_alloc_desc_t* on_device,
                            const ze_host_mem_alloc_desc_t* on_host, size_t size, size_t alignment,
                            ze_device_handle_t device, void** pointer) {
  return call("zeMemAllocShared", [&] {
    structure(on_device, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    structure(on_host, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    return allocate(context, Kind::kManaged, size, alignment, device, pointer);
  });
}

ze_result_t allocate_host(ze_context_handle_t context, const ze_host_mem_alloc_desc_t* on_host,
                          size_t size, size_t alignment, void** pointer) {
  return call("zeMemAllocHost", [&] {
    structure(on_host, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    return allocate(context, Kind::kPinned, size, alignment, nullptr, pointer);
  });
}

ze_result_t free_memory(ze_context_handle_t context, void* pointer) {
  return call("zeMemFree", [&] {
    const Region* region = visible_region(context, address_of(pointer));
    require_argument(region != nullptr && region->begin == address_of(pointer),
                     "not the start of an allocation");
    if (region->in_use()) note_violation("freeing memory that queued work uses");
    engine().memory.release(region->begin);
  });
}

ze_memory_type_t type_of(Kind kind) {
  if (kind == Kind::kDevice || kind == Kind::kMapping) return ZE_MEMORY_TYPE_DEVICE;
  return kind == Kind::kManaged ? ZE_MEMORY_TYPE_SHARED : ZE_MEMORY_TYPE_HOST;
}

ze_result_t get_properties(ze_context_handle_t context, const void* pointer,
                           ze_memory_allocation_properties_t* properties,
                           ze_device_handle_t* device) {
  return call("zeMemGetAllocProperties", CallType::kHostOnly, [&] {
    const Region* region = visible_region(context, address_of(pointer));
    structure(properties, ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES).type =
        ZE_MEMORY_TYPE_UNKNOWN;
    if (region == nullptr) return;
    properties->type = type_of(region->kind);
    properties->id = region->id;
    properties->pageSize = size_t{64} << 10;
    if (device == nullptr) return;
    *device =
        region->device == kNoDevice ? nullptr : device_handle(region->device, region->subdevice);
  });
}

ze_result_t get_range(ze_context_handle_t context, const void* pointer, void** base, size_t* size) {
  return call("zeMemGetAddressRange", CallType::kHostOnly, [&] {
    const Region* region = visible_region(context, address_of(pointer));
    if (region == nullptr) return ZE_RESULT_ERROR_UNKNOWN;
    if (base != nullptr) *base = pointer_to(region->begin);
    if (size != nullptr) *size = region->size;
    return ZE_RESULT_SUCCESS;
  });
}

}  // namespace

Region* visible_region(ze_context_handle_t context, Address address) {
  find(state().contexts, context);
  Region* region = engine().memory.find(address);
  if (region != nullptr && region->kind == Kind::kRegistered) return nullptr;
  return region != nullptr && state().strict_contexts && region->owner != context ? nullptr
                                                                                  : region;
}

void fill_table(ze_mem_dditable_t& table) {
  table.pfnAllocDevice = allocate_device;
  table.pfnAllocShared = allocate_shared;
  table.pfnAllocHost = allocate_host;
  table.pfnFree = free_memory;
  table.pfnGetAllocProperties = get_properties;
  table.pfnGetAddressRange = get_range;
}

}  // namespace softgpu::ze
