#include <cstring>
#include <utility>

#include "cuda/transfer.h"

namespace softgpu::cuda {
namespace {

// The width is in elements. Only a fill of host memory is waited for.
template <class Element>
CUresult fill(const char* symbol, Place place, Element value, Shape shape, Form form,
              CUstream handle = nullptr) {
  return call(symbol, [&]() -> int {
    const StreamPtr stream = find_stream(handle);
    if (shape.empty()) return CUDA_SUCCESS;
    require_value(place.address % sizeof value == 0 && place.pitch % sizeof value == 0,
                  "not aligned to the element");
    require_value(!__builtin_mul_overflow(shape.width, sizeof value, &shape.width) &&
                      (shape.height == 1 || place.pitch >= shape.width),
                  "too wide");
    Transfer transfer{shape, resolve({CU_MEMORYTYPE_DEVICE, place}, shape)};
    transfer.pattern.resize(sizeof value);
    std::memcpy(transfer.pattern.data(), &value, sizeof value);
    const bool waits = form == Form::kSynchronous && !transfer.to.on_device();
    Task task;
    task.transfer = std::move(transfer);
    task.returned_early = form == Form::kSynchronous && !waits;
    const SignalPtr done = enqueue(*stream, std::move(task))->done;
    return waits ? finish_queue({done}) : 0;
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return fill(__func__, {to}, value, {count}, Form::kSynchronous);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill(__func__, {to}, value, {count}, Form::kAsync, stream);
}

CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) {
  return fill(__func__, {to}, value, {count}, Form::kSynchronous);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return fill(__func__, {to}, value, {count}, Form::kAsync, stream);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return fill(__func__, {to}, value, {count}, Form::kSynchronous);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill(__func__, {to}, value, {count}, Form::kAsync, stream);
}

CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                      size_t height) {
  return fill(__func__, {to, pitch}, value, {width, height}, Form::kSynchronous);
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                           size_t height, CUstream stream) {
  return fill(__func__, {to, pitch}, value, {width, height}, Form::kAsync, stream);
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
