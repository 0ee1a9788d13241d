// The functions of Intel's driver that are found by name. SOFTGPU_ZE_EXTENSIONS=0 hides them.
#include <string_view>

#include "ze/driver.h"

namespace softgpu::ze {
namespace {

Region* import_at(const void* pointer) {
  Region* region = engine().memory.find(address_of(pointer));
  return region != nullptr && region->kind == Kind::kRegistered ? region : nullptr;
}

ze_result_t import_pointer(ze_driver_handle_t driver, void* pointer, size_t size) {
  return call("zexDriverImportExternalPointer", [&] {
    check_driver(driver);
    const Address begin = address_of(pointer);
    require_argument(begin != 0 && size != 0 && !engine().memory.arena().contains(begin),
                     "not a range of host memory");
    if (!engine().may_pin()) return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    require(!engine().memory.overlaps(begin, size), ZE_RESULT_ERROR_OVERLAPPING_REGIONS,
            "importing a range twice");
    Region region{Kind::kRegistered, size};
    region.begin = begin;
    region.bytes = Bytes(static_cast<std::byte*>(pointer), [](std::byte* /*borrowed*/) {});
    engine().memory.adopt(std::move(region));
    return ZE_RESULT_SUCCESS;
  });
}

ze_result_t release_pointer(ze_driver_handle_t driver, void* pointer) {
  return call("zexDriverReleaseImportedPointer", [&] {
    check_driver(driver);
    const Region* region = import_at(pointer);
    require_argument(region != nullptr, "not imported");
    if (region->in_use()) note_violation("releasing memory that queued work uses");
    engine().memory.release(region->begin);
  });
}

ze_result_t import_base(ze_driver_handle_t driver, void* pointer, void** base) {
  return call("zexDriverGetHostPointerBaseAddress", CallType::kHostOnly, [&] {
    check_driver(driver);
    const Region* region = import_at(pointer);
    if (region == nullptr) return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (base != nullptr) *base = pointer_to(region->begin);
    return ZE_RESULT_SUCCESS;
  });
}

ze_result_t synchronize(ze_device_handle_t handle) {
  return call("zeDeviceSynchronize", [&] {
    const int device = find_device(handle).index;
    Signals work = state().unordered_work;
    const auto add = [&](const Queue& queue) {
      if (queue.device == device)
        work.insert(work.end(), queue.outstanding.begin(), queue.outstanding.end());
    };
    state().queues.for_each(add);
    state().lists.for_each([&](const List& list) { add(list.queue); });
    ++engine().counters.device_syncs;
    return finish_queue(work);
  });
}

}  // namespace

ze_result_t find_extension(ze_driver_handle_t driver, const char* name, void** function) {
  return call("zeDriverGetExtensionFunctionAddress", CallType::kHostOnly, [&] {
    check_driver(driver);
    const std::pair<std::string_view, void*> all[] = {
        {"zexDriverImportExternalPointer", reinterpret_cast<void*>(import_pointer)},
        {"zexDriverReleaseImportedPointer", reinterpret_cast<void*>(release_pointer)},
        {"zexDriverGetHostPointerBaseAddress", reinterpret_cast<void*>(import_base)},
        {"zeDeviceSynchronize", reinterpret_cast<void*>(synchronize)}};
    for (const auto& [known, address] : all) {
      if (known != &pointee(name) || environment_number("SOFTGPU_ZE_EXTENSIONS", 1) == 0) continue;
      pointee(function) = address;
      return ZE_RESULT_SUCCESS;
    }
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
  });
}

}  // namespace softgpu::ze
