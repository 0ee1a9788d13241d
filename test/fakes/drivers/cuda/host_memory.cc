// Pinned and registered host memory.
#include <utility>

#include "cuda/driver.h"

namespace softgpu::cuda {
namespace {

CUresult allocate_pinned(void** pointer, size_t size, unsigned flags) {
  const ContextPtr context = current_context();
  constexpr unsigned kKnown =
      CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  require_value((flags & ~kKnown) == 0, "unknown allocation flags");
  Captures::get().check_unsafe_call();
  output(pointer) = nullptr;
  if (size == 0) return CUDA_SUCCESS;
  if (!engine().may_pin()) return CUDA_ERROR_OUT_OF_MEMORY;
  Region request{Kind::kPinned, size, context->handle, context->device};
  request.flags = flags;
  const Region* region = engine().memory.allocate(std::move(request), 1);
  if (region == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
  *pointer = pointer_to(region->begin);
  return CUDA_SUCCESS;
}

// The real driver may wait for running kernels here, but promises no wait. Both traps are kept.
void unpin(void* pointer, Kind kind, CUresult unknown) {
  Captures::get().check_unsafe_call();
  const Region* region = engine().memory.find(address_of(pointer));
  require(region != nullptr && region->kind == kind, unknown, "not pinned in that way");
  require_value(region->begin == address_of(pointer), "not the start of the pinned range");
  if (region->in_use()) note_violation("unpinning memory that queued work uses");
  const auto owner = context_or_current(pointer_to<CUcontext>(address_of(region->owner)));
  engine().memory.release(region->begin);
  engine().scheduler.wait(all_work(*owner));
}

const Region& find_pinned(const void* pointer) {
  current_context();
  const Region* region = engine().memory.find(address_of(pointer));
  require_value(region != nullptr && region->on_host(), "not pinned memory");
  return *region;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

CUresult cuMemHostAlloc(void** pointer, size_t size, unsigned flags) {
  return call(__func__, [&] { return allocate_pinned(pointer, size, flags); });
}

CUresult cuMemAllocHost(void** pointer, size_t size) {
  return call(__func__, [&] { return allocate_pinned(pointer, size, 0); });
}

CUresult cuMemFreeHost(void* pointer) {
  return call(__func__, [&] {
    if (pointer != nullptr) unpin(pointer, Kind::kPinned, CUDA_ERROR_INVALID_VALUE);
  });
}

CUresult cuMemHostRegister(void* pointer, size_t size, unsigned flags) {
  return call(__func__, [&] {
    const ContextPtr context = current_context();
    Captures::get().check_unsafe_call();
    const Address begin = address_of(pointer);
    constexpr unsigned kKnown =
        CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP | CU_MEMHOSTREGISTER_READ_ONLY;
    require_value((flags & ~kKnown) == 0, "unknown registration flags");
    require_value(begin != 0 && begin + size > begin && !engine().memory.arena().contains(begin),
                  "not a range of host memory");
    if (!engine().may_pin()) return CUDA_ERROR_OUT_OF_MEMORY;
    if (engine().memory.overlaps(begin, size)) return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    Region region{Kind::kRegistered, size, context->handle, context->device};
    region.flags = flags;
    region.begin = begin;
    region.bytes = Bytes(static_cast<std::byte*>(pointer), [](std::byte* /*borrowed*/) {});
    engine().memory.adopt(std::move(region));
    return CUDA_SUCCESS;
  });
}

CUresult cuMemHostUnregister(void* pointer) {
  return call(__func__,
              [&] { unpin(pointer, Kind::kRegistered, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return call(__func__, [&] {
    require_value(flags == 0, "flags must be 0");
    find_pinned(pointer);
    output(address) = address_of(pointer);
  });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return call(__func__, [&] { output(flags) = find_pinned(pointer).flags; });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
