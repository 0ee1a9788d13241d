// Allocating, pinning and classifying memory.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <tuple>
#include <utility>

#include "hip/runtime.h"

namespace softgpu::hip {
namespace {

Region on_current_device(Kind kind, size_t size, unsigned flags) {
  const int device = this_thread().device;
  Region region{kind, size, &use_device(device), device};
  region.flags = flags;
  return region;
}

hipError_t allocate(void** pointer, Kind kind, size_t size, unsigned flags) {
  Captures::get().check_unsafe_call();
  output(pointer) = nullptr;
  if (size == 0) return hipSuccess;
  if (kind == Kind::kPinned && !engine().may_pin()) return hipErrorOutOfMemory;
  const Region* region = engine().memory.allocate(on_current_device(kind, size, flags), 1);
  if (region == nullptr) return hipErrorOutOfMemory;
  *pointer = pointer_to(region->begin);
  return hipSuccess;
}

// Linux does not let a file system pin these pages, as it does not those that a GPU's driver maps.
bool make_unpinnable(void* pages, size_t size) {
  const int secret = static_cast<int>(syscall(SYS_memfd_secret, 0));
  const bool mapped =
      secret >= 0 && ftruncate(secret, static_cast<off_t>(size)) == 0 &&
      mmap(pages, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, secret, 0) == pages;
  if (secret >= 0) close(secret);
  return mapped;
}

// Waits for the work of the memory's device first.
void release(const Region& region, const void* pointer) {
  Captures::get().check_unsafe_call();
  require_value(region.begin == address_of(pointer), "not the start of the range");
  if (region.on_host() && region.in_use()) note_violation("unpinning memory that queued work uses");
  engine().scheduler.wait(all_work(use_device(region.device)));
  engine().memory.release(address_of(pointer));
}

// An integrated GPU's own memory is addressed like managed memory, but has no flags.
bool is_managed(const Region& region) { return region.kind == Kind::kManaged && region.flags != 0; }

// hipMemoryType, by number, since the header has those of one version only.
int type_of(const Region& region) {
  if (rocm() < 6) return region.on_host() || is_managed(region) ? 0 : 1;
  if (is_managed(region)) return 3;
  return region.on_host() ? 1 : 2;
}

void set_type(hipPointerAttribute_t& attributes, int type) {
  // The first member, whose name depends on the version too.
  std::memcpy(&attributes, &type, sizeof type);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

hipError_t hipMalloc(void** pointer, size_t size) {
  return call(__func__, [&] {
    const hipError_t result =
        allocate(pointer, integrated() ? Kind::kManaged : Kind::kDevice, size, 0);
    if (result != hipSuccess || size == 0 || environment_number("SOFTGPU_HIP_INTEGRATED", 0) != 2)
      return result;
    return make_unpinnable(*pointer, size) ? hipSuccess : hipErrorNotSupported;
  });
}

// The memory is usable at once, which is more than the stream's order promises.
hipError_t hipMallocAsync(void** pointer, size_t size, hipStream_t stream) {
  return call(__func__, [&] {
    require_value(find_stream(stream)->device == this_thread().device, "another device's stream");
    return allocate(pointer, Kind::kPooled, size, 0);
  });
}

hipError_t hipMallocManaged(void** pointer, size_t size, unsigned flags) {
  return call(__func__, [&] {
    require_value(size != 0, "no bytes");
    require_value(flags == hipMemAttachGlobal || flags == hipMemAttachHost, "unknown flags");
    return allocate(pointer, Kind::kManaged, size, flags);
  });
}

hipError_t hipHostMalloc(void** pointer, size_t size, unsigned flags) {
  return call(__func__, [&] {
    constexpr unsigned kCoherence = hipHostMallocCoherent | hipHostMallocNonCoherent;
    require_value((flags & kCoherence) != kCoherence, "both coherent and not");
    return allocate(pointer, Kind::kPinned, size, flags);
  });
}

hipError_t hipFree(void* pointer) {
  return call(__func__, [&] {
    if (pointer == nullptr) return;
    const Region* region = engine().memory.find(address_of(pointer));
    require_value(region != nullptr && !region->on_host(), "not device memory");
    ++engine().counters.device_syncs;
    release(*region, pointer);
  });
}

hipError_t hipHostFree(void* pointer) {
  return call(__func__, [&] {
    if (pointer == nullptr) return;
    const Region* region = engine().memory.find(address_of(pointer));
    require_value(region != nullptr && region->kind == Kind::kPinned, "not from hipHostMalloc");
    release(*region, pointer);
  });
}

hipError_t hipHostRegister(void* pointer, size_t size, unsigned flags) {
  return call(__func__, [&] {
    Captures::get().check_unsafe_call();
    const Address begin = address_of(pointer);
    require_value(flags <= 15, "unknown registration flags");
    require_value(begin != 0 && begin + size > begin && !engine().memory.arena().contains(begin),
                  "not a range of host memory");
    if (!engine().may_pin()) return hipErrorOutOfMemory;
    require(!engine().memory.overlaps(begin, size), hipErrorHostMemoryAlreadyRegistered,
            "registering a range twice");
    Region region = on_current_device(Kind::kRegistered, size, flags);
    region.begin = begin;
    region.bytes = Bytes(static_cast<std::byte*>(pointer), [](std::byte* /*borrowed*/) {});
    engine().memory.adopt(std::move(region));
    return hipSuccess;
  });
}

hipError_t hipHostUnregister(void* pointer) {
  return call(__func__, [&] {
    const Region* region = engine().memory.find(address_of(pointer));
    require(region != nullptr && region->kind == Kind::kRegistered, hipErrorHostMemoryNotRegistered,
            "not registered");
    release(*region, pointer);
  });
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* result, const void* pointer) {
  return call(__func__, CallType::kHostOnly, [&] {
    require_value(pointer != nullptr, "a null pointer");
    hipPointerAttribute_t& attributes = output(result) = {};
    const Region* region = engine().memory.find(address_of(pointer));
    if (region == nullptr) {
      if (rocm() < 6) return hipErrorInvalidValue;
      attributes.device = hipInvalidDeviceId;
      return hipSuccess;
    }
    set_type(attributes, type_of(*region));
    attributes.device = from_hsa(*region) ? 0 : region->device;
    attributes.isManaged = is_managed(*region) ? 1 : 0;
    attributes.allocationFlags = region->flags;
    attributes.devicePointer = const_cast<void*>(pointer);
    if (region->on_host() || is_managed(*region)) attributes.hostPointer = attributes.devicePointer;
    return hipSuccess;
  });
}

hipError_t hipPointerGetAttribute(void* value, hipPointer_attribute attribute,
                                  hipDeviceptr_t pointer) {
  return call(__func__, CallType::kHostOnly, [&] {
    require_value(value != nullptr && pointer != nullptr, "a null pointer");
    const Region* region = engine().memory.find(address_of(pointer));
    if (region == nullptr) return hipErrorInvalidValue;
    const auto answer = [&](auto number) {
      std::memcpy(value, &number, sizeof number);
      return hipSuccess;
    };
    switch (attribute) {
      case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return answer(type_of(*region));
      case HIP_POINTER_ATTRIBUTE_BUFFER_ID:
        return answer(static_cast<uint32_t>(region->id));
      case HIP_POINTER_ATTRIBUTE_IS_MANAGED:
        return answer(is_managed(*region));
      case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return answer(region->device);
      default:
        return hipErrorNotSupported;
    }
  });
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* base, size_t* size, hipDeviceptr_t pointer) {
  return call(__func__, CallType::kHostOnly, [&] {
    const Region* region = engine().memory.find(address_of(pointer));
    if (region == nullptr) return hipErrorNotFound;
    // Registered memory has a size, but no base.
    output(base) = region->kind == Kind::kRegistered ? nullptr : pointer_to(region->begin);
    output(size) = region->size;
    if (from_hsa(*region)) std::tie(*base, *size) = std::pair(nullptr, SIZE_MAX);
    return hipSuccess;
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::hip
