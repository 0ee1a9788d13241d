// Copies and fills.
#include <climits>
#include <utility>

#include "hip/runtime.h"

namespace softgpu::hip {
namespace {

enum class Form { kSynchronous, kAsynchronous };

Side resolve(const Place& place, const Shape& shape) {
  Memory& memory = engine().memory;
  const size_t span = place.span(shape).value_or(0);
  require_value(place.address != 0 && span != 0, "a null or wrapping range");
  if (memory.find(place.address) == nullptr) {
    require_value(!memory.arena().contains(place.address), "not allocated device memory");
    return Side(place);
  }
  const auto regions = memory.cover(place.address, span);
  require_value(regions.size() == 1, "overruns its allocation");
  return {place, regions};
}

// The header leaves a copy undefined if its kind does not match its pointers.
void check_kind(const Transfer& copy, hipMemcpyKind kind) {
  require(kind <= hipMemcpyDefault, hipErrorInvalidMemcpyDirection, "no such kind of copy");
  if (kind == hipMemcpyDefault) return;
  const auto fits = [](const Side& side, bool device) {
    return device ? !side.pageable() : !engine().memory.arena().contains(side.place().address);
  };
  require_value(
      fits(copy.to, kind == hipMemcpyHostToDevice || kind == hipMemcpyDeviceToDevice) &&
          fits(copy.from, kind == hipMemcpyDeviceToHost || kind == hipMemcpyDeviceToDevice),
      "the kind of copy does not match its pointers");
}

int start_copy(const Place& to, const Place& from, const Shape& shape, hipMemcpyKind kind,
               Form form, hipStream_t handle) {
  const StreamPtr stream = find_stream(handle);
  if (form == Form::kSynchronous && rocm() >= 6)
    Captures::get().check_none_on(nullptr, kCaptureImplicit);
  if (shape.empty()) return hipSuccess;
  Transfer copy{shape, resolve(to, shape), resolve(from, shape)};
  check_kind(copy, kind);
  const bool synchronous = form == Form::kSynchronous;
  const bool pageable = copy.from.pageable() || copy.to.pageable();
  const bool on_device = copy.from.on_device() && copy.to.on_device();

  Task task = copy_task(std::move(copy));
  task.on_caller = !on_device && (synchronous || pageable);
  task.returned_early = synchronous && !task.on_caller;
  const TaskPtr queued = enqueue(*stream, std::move(task));
  if (!queued->on_caller) return hipSuccess;
  engine().scheduler.run_here(queued);
  return synchronous ? finish_queue({queued->done}) : hipSuccess;
}

Place pitched(const void* pointer, size_t pitch, size_t width) {
  require(pitch != 0 && pitch >= width, hipErrorInvalidPitchValue, "a pitch below the width");
  require_value(pitch < INT_MAX, "a pitch above the limit");
  return {address_of(pointer), pitch};
}

Place place_of(const hipPitchedPtr& array, const hipPos& origin, const hipExtent& extent) {
  Place place = pitched(array.ptr, array.pitch, array.xsize);
  require_value(origin.x + extent.width <= array.pitch, "a row leaves its pitch");
  require_value(extent.depth <= 1 || origin.y + extent.height <= array.ysize, "slices overlap");
  place.slice_pitch = array.pitch * array.ysize;
  require_value(rocm() >= 6 || place.slice_pitch <= UINT_MAX, "a slice pitch above 32 bits");
  place.address = place.row(origin.y, origin.z) + origin.x;
  return place;
}

// The runtime's own estimate of the room for a box, which refuses some that fit.
bool whole_slices_hold(const hipPitchedPtr& array, const Shape& shape) {
  const Region* region = engine().memory.find(address_of(array.ptr));
  const size_t slice = array.xsize * array.ysize;
  return region == nullptr || slice == 0 || region->size / slice * slice >= shape.bytes();
}

int copy_3d(const hipMemcpy3DParms* copy, Form form, hipStream_t stream) {
  require_value(copy != nullptr && copy->srcArray == nullptr && copy->dstArray == nullptr,
                "no parameters, or an array");
  const Shape shape{copy->extent.width, copy->extent.height, copy->extent.depth};
  const Place to = place_of(copy->dstPtr, copy->dstPos, copy->extent);
  const Place from = place_of(copy->srcPtr, copy->srcPos, copy->extent);
  if (!whole_slices_hold(copy->dstPtr, shape) || !whole_slices_hold(copy->srcPtr, shape))
    return hipErrorInvalidValue;
  return start_copy(to, from, shape, copy->kind, form, stream);
}

void fill(hipStream_t stream, Address address, size_t bytes, Task task, std::byte value) {
  const Shape shape{bytes};
  task.transfer = Transfer{shape, resolve({address}, shape), {}, {value}};
  require_value(!task.transfer->to.pageable(), "filling pageable memory");
  enqueue(*find_stream(stream), std::move(task));
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind kind) {
  return call(__func__, CallType::kCopy, [&] {
    return start_copy({address_of(to)}, {address_of(from)}, {bytes}, kind, Form::kSynchronous,
                      nullptr);
  });
}

hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
  return call(__func__, CallType::kCopy, [&] {
    return start_copy({address_of(to)}, {address_of(from)}, {bytes}, kind, Form::kAsynchronous,
                      stream);
  });
}

hipError_t hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream) {
  return call(__func__, CallType::kCopy, [&] {
    return start_copy(pitched(to, to_pitch, width), pitched(from, from_pitch, width),
                      {width, height}, kind, Form::kAsynchronous, stream);
  });
}

hipError_t hipMemcpy3D(const hipMemcpy3DParms* copy) {
  return call(__func__, CallType::kCopy,
              [&] { return copy_3d(copy, Form::kSynchronous, nullptr); });
}

hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms* copy, hipStream_t stream) {
  return call(__func__, CallType::kCopy,
              [&] { return copy_3d(copy, Form::kAsynchronous, stream); });
}

hipError_t hipMemsetAsync(void* pointer, int value, size_t bytes, hipStream_t stream) {
  return call(__func__, [&] {
    if (bytes != 0) fill(stream, address_of(pointer), bytes, {}, static_cast<std::byte>(value));
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::hip

void softgpu::vendor::launch_kernel(void* stream, Address address, size_t bytes, Task kernel,
                                    std::byte value) {
  hip::fill(static_cast<hipStream_t>(stream), address, bytes, std::move(kernel), value);
}
