// Linear, 2D and 3D copies.
#include "cuda/transfer.h"

namespace softgpu::cuda {
namespace {

// The fields that CUDA_MEMCPY2D and CUDA_MEMCPY3D have for each end.
struct Pitched {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  size_t pitch;
  size_t x;
  size_t y;
  size_t z = 0;
  size_t height = 0;
};

End checked_end(const Pitched& end, const Shape& shape) {
  require_value(end.type == CU_MEMORYTYPE_HOST || end.type == CU_MEMORYTYPE_DEVICE ||
                    end.type == CU_MEMORYTYPE_UNIFIED,
                "a memory type that is unknown or not modelled");
  require_value(end.pitch <= kMaxPitch || shape.rows() <= 1, "a pitch above the maximum");
  require_value(end.pitch >= shape.width && end.pitch - shape.width >= end.x,
                "a pitch below the width plus the x offset");
  if (shape.depth > 1 || end.z > 0) {
    require_value(end.height >= shape.height && end.height - shape.height >= end.y,
                  "a slice lower than the height plus the y offset");
  }
  Place place{end.type == CU_MEMORYTYPE_HOST ? address_of(end.host) : Address{end.device},
              end.pitch, end.pitch * end.height};
  place.address = place.row(end.y, end.z) + end.x;
  return {end.type, place};
}

Copy describe(const CUDA_MEMCPY2D* request) {
  const CUDA_MEMCPY2D& r = output(request);
  const Shape shape{r.WidthInBytes, r.Height};
  return {checked_end({r.dstMemoryType, r.dstHost, r.dstDevice, r.dstPitch, r.dstXInBytes, r.dstY},
                      shape),
          checked_end({r.srcMemoryType, r.srcHost, r.srcDevice, r.srcPitch, r.srcXInBytes, r.srcY},
                      shape),
          shape};
}

Copy describe(const CUDA_MEMCPY3D* request) {
  const CUDA_MEMCPY3D& r = output(request);
  require_value(r.srcLOD == 0 && r.dstLOD == 0 && !r.reserved0 && !r.reserved1,
                "LOD and reserved fields must be 0");
  const Shape shape{r.WidthInBytes, r.Height, r.Depth};
  const Pitched to{r.dstMemoryType, r.dstHost, r.dstDevice, r.dstPitch,
                   r.dstXInBytes,   r.dstY,    r.dstZ,      r.dstHeight};
  const Pitched from{r.srcMemoryType, r.srcHost, r.srcDevice, r.srcPitch,
                     r.srcXInBytes,   r.srcY,    r.srcZ,      r.srcHeight};
  return {checked_end(to, shape), checked_end(from, shape), shape};
}

template <class Request>
CUresult copy_box(const char* symbol, const Request* request, Form form,
                  CUstream stream = nullptr) {
  return copy_call(symbol, form, stream, [&] { return describe(request); });
}

CUresult copy_bytes(const char* symbol, End to, End from, size_t size, Form form,
                    CUstream stream = nullptr) {
  return copy_call(symbol, form, stream, [&] { return Copy{to, from, {size}}; });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_bytes(__func__, anywhere(to), anywhere(from), size, Form::kSynchronous);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_bytes(__func__, anywhere(to), anywhere(from), size, Form::kAsync, stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  return copy_bytes(__func__, on_device(to), on_host(from), size, Form::kSynchronous);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return copy_bytes(__func__, on_device(to), on_host(from), size, Form::kAsync, stream);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  return copy_bytes(__func__, on_host(to), on_device(from), size, Form::kSynchronous);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_bytes(__func__, on_host(to), on_device(from), size, Form::kAsync, stream);
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return copy_bytes(__func__, on_device(to), on_device(from), size, Form::kSynchronous);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy_bytes(__func__, on_device(to), on_device(from), size, Form::kAsync, stream);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* request) {
  return copy_box(__func__, request, Form::kSynchronous);
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* request) {
  return copy_box(__func__, request, Form::kSynchronous);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* request, CUstream stream) {
  return copy_box(__func__, request, Form::kAsync, stream);
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D* request) {
  return copy_box(__func__, request, Form::kSynchronous);
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* request, CUstream stream) {
  return copy_box(__func__, request, Form::kAsync, stream);
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::cuda
