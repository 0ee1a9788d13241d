// Each mapping is an allocation of its own to the other calls, as in Intel's driver.
#include "engine/virtual_memory.h"

#include "ze/driver.h"

namespace softgpu::ze {
namespace {

VirtualMemory& memory_in(ze_context_handle_t context) {
  static auto* const instance = new VirtualMemory(ZE_RESULT_ERROR_INVALID_ARGUMENT);
  find(state().contexts, context);
  return *instance;
}

ze_result_t unless_short(const void* result) {
  return result != nullptr ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
}

ze_result_t get_access(ze_context_handle_t context, const void* pointer, size_t size,
                       ze_memory_access_attribute_t* access, size_t* length) {
  return call("zeVirtualMemGetAccessAttribute", CallType::kHostOnly, [&] {
    require(size > 0, ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "no bytes");
    const auto* reservation = memory_in(context).reservation_of(address_of(pointer));
    if (reservation == nullptr) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    const Region* region = engine().memory.find(address_of(pointer));
    pointee(access) =
        static_cast<ze_memory_access_attribute_t>(region != nullptr ? region->flags : 0);
    pointee(length) = reservation->second;
    return ZE_RESULT_SUCCESS;
  });
}

}  // namespace

void fill_table(ze_physical_mem_dditable_t& table) {
  table.pfnCreate = [](ze_context_handle_t context, ze_device_handle_t device,
                       ze_physical_mem_desc_t* description, ze_physical_mem_handle_t* handle) {
    return call("zePhysicalMemCreate", [&] {
      const size_t size = structure(description, ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC).size;
      return unless_short(pointee(handle) = pointer_to<ze_physical_mem_handle_t>(
                              memory_in(context).create(find_device(device).index, size)));
    });
  };
  table.pfnDestroy = [](ze_context_handle_t context, ze_physical_mem_handle_t handle) {
    return call("zePhysicalMemDestroy", [&] { memory_in(context).release(address_of(handle)); });
  };
}

void fill_table(ze_virtual_mem_dditable_t& table) {
  table.pfnGetAccessAttribute = get_access;
  table.pfnReserve = [](ze_context_handle_t context, const void* /*hint*/, size_t size,
                        void** pointer) {
    return call("zeVirtualMemReserve", [&] {
      return unless_short(pointee(pointer) = pointer_to(memory_in(context).reserve(size, 0)));
    });
  };
  table.pfnFree = [](ze_context_handle_t context, const void* pointer, size_t size) {
    return call("zeVirtualMemFree", [&] { memory_in(context).free(address_of(pointer), size); });
  };
  table.pfnMap = [](ze_context_handle_t context, const void* pointer, size_t size,
                    ze_physical_mem_handle_t physical, size_t offset,
                    ze_memory_access_attribute_t access) {
    return call("zeVirtualMemMap", [&] {
      require_argument(offset == 0, "an offset, which is not modelled");
      Region& region = memory_in(context).map(address_of(pointer), size, address_of(physical));
      region.owner = context;
      region.flags = access;
    });
  };
  table.pfnUnmap = [](ze_context_handle_t context, const void* pointer, size_t size) {
    return call("zeVirtualMemUnmap", [&] { memory_in(context).unmap(address_of(pointer), size); });
  };
}

}  // namespace softgpu::ze
