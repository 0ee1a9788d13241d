// Device, managed and pool allocations.
#include <utility>

#include "cuda/driver.h"

namespace softgpu::cuda {
namespace {

constexpr size_t kPitchUnit = 512;
constexpr unsigned kFreeQueued = 1;  // In a pool allocation's flags.

CUresult allocate(CUdeviceptr* address, Region request) {
  require_value(address != nullptr && request.size > 0, "a null result or an empty allocation");
  const Region* region = engine().memory.allocate(std::move(request), 1);
  if (region == nullptr) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = region->begin;
  return CUDA_SUCCESS;
}

CUresult allocate_in_context(CUdeviceptr* address, Kind kind, size_t size) {
  const ContextPtr context = current_context();
  return allocate(address, {kind, size, context->handle, context->device});
}

CUresult allocate_from_pool(CUdeviceptr* address, size_t size, CUdevice device) {
  if (size > 0) return allocate(address, {Kind::kPooled, size, nullptr, device});
  output(address) = 0;
  return CUDA_SUCCESS;
}

Region& find_allocation(CUdeviceptr address) {
  Region* region = engine().memory.find(address);
  require_value(region != nullptr && region->begin == address && !region->on_host() &&
                    region->kind != Kind::kMapping && region->flags != kFreeQueued,
                "not the start of a device allocation");
  return *region;
}

// By id too, since the address may have been freed and reused meanwhile.
void release_if_live(Address address, uint64_t id) {
  const Region* region = engine().memory.find(address);
  if (region != nullptr && region->id == id) engine().memory.release(address);
}

}  // namespace

CUmemoryPool default_pool(CUdevice device) {
  CUmemoryPool& pool = state().pools.at(device);
  if (pool == nullptr) pool = pointer_to<CUmemoryPool>(new_handle());
  return pool;
}

#pragma GCC visibility push(default)
extern "C" {

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return call(__func__, [&] {
    Captures::get().check_unsafe_call();
    return allocate_in_context(address, Kind::kDevice, size);
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                         unsigned element_size) {
  return call(__func__, [&] {
    require_value(element_size == 4 || element_size == 8 || element_size == 16,
                  "the element size must be 4, 8 or 16");
    if (width > kMaxPitch || height > kMaxPitch) return CUDA_ERROR_OUT_OF_MEMORY;
    output(pitch) = round_up(width, kPitchUnit);
    return allocate_in_context(address, Kind::kDevice, *pitch * height);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  return call(__func__, [&] {
    require_value(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST,
                  "managed memory attaches globally or to the host");
    return allocate_in_context(address, Kind::kManaged, size);
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return call(__func__, [&] {
    Captures::get().check_unsafe_call();
    if (address == 0) return;
    const Region& region = find_allocation(address);
    const uint64_t id = region.id;
    if (region.owner != nullptr) {
      const auto owner = context_or_current(pointer_to<CUcontext>(address_of(region.owner)));
      engine().scheduler.wait(all_work(*owner));
    }
    release_if_live(address, id);
  });
}

CUresult cuMemGetInfo(size_t* available, size_t* total) {
  return call(__func__, [&] {
    output(available) = engine().memory.available(current_context()->device);
    output(total) = kDeviceCapacity;
  });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return call(__func__, [&] { output(pool) = default_pool(checked_device(device)); });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  return call(__func__, [&] {
    const ContextPtr context = context_or_current(find_stream(stream)->context);
    return allocate_from_pool(address, size, context->device);
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool pool,
                                 CUstream stream) {
  return call(__func__, [&] {
    find_stream(stream);
    for (CUdevice device = 0; device < engine().device_count; ++device) {
      if (default_pool(device) == pool) return allocate_from_pool(address, size, device);
    }
    refuse(CUDA_ERROR_INVALID_VALUE, "no such pool");
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return call(__func__, [&] {
    const StreamPtr stream = find_stream(handle);
    if (address == 0) return;
    Region& region = find_allocation(address);
    region.flags = kFreeQueued;
    Task task;
    task.on_finish = [address, id = region.id] { release_if_live(address, id); };
    enqueue(*stream, std::move(task));
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
