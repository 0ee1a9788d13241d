// The rules that all copies and fills share.
#pragma once

#include "cuda/driver.h"

namespace softgpu::cuda {

// One end of a transfer, with the kind of memory that the caller says it is.
struct End {
  CUmemorytype type;
  Place place;
};

inline End on_host(const void* pointer) { return {CU_MEMORYTYPE_HOST, {address_of(pointer)}}; }
inline End on_device(CUdeviceptr address) { return {CU_MEMORYTYPE_DEVICE, {address}}; }
inline End anywhere(CUdeviceptr address) { return {CU_MEMORYTYPE_UNIFIED, {address}}; }

struct Copy {
  End to;
  End from;
  Shape shape;
};

enum class Form { kSynchronous, kAsync };

// Checks that the memory is what the caller says, and holds the whole shape.
Side resolve(const End& end, const Shape& shape);
// Returns when the real driver would.
int start_copy(const Copy& copy, Form form, CUstream handle);

// `describe` gives the Copy, and may refuse it.
template <class Describe>
CUresult copy_call(const char* symbol, Form form, CUstream stream, Describe describe) {
  return call(symbol, CallType::kCopy, [&] { return start_copy(describe(), form, stream); });
}

}  // namespace softgpu::cuda
