// The CUDA driver as an application loads it. The tests add to this table.
#pragma once

#include <cuda.h>

#include "tools/library.hpp"

namespace gpuio::tools {

struct CudaDriver {
  Library library{"libcuda.so.1"};
  GPUIO_TOOL_SYMBOL(cuCtxSetCurrent);
  GPUIO_TOOL_SYMBOL(cuCtxSynchronize);
  GPUIO_TOOL_SYMBOL(cuDeviceGet);
  GPUIO_TOOL_SYMBOL(cuDeviceGetCount);
  GPUIO_TOOL_SYMBOL(cuDeviceGetName);
  GPUIO_TOOL_SYMBOL(cuDevicePrimaryCtxRetain);
  GPUIO_TOOL_SYMBOL(cuGetErrorName);
  GPUIO_TOOL_SYMBOL(cuInit);
  GPUIO_TOOL_SYMBOL(cuMemAlloc);
  GPUIO_TOOL_SYMBOL(cuMemFree);
  GPUIO_TOOL_SYMBOL(cuMemFreeHost);
  GPUIO_TOOL_SYMBOL(cuMemHostAlloc);
  GPUIO_TOOL_SYMBOL(cuMemcpy3D);
  GPUIO_TOOL_SYMBOL(cuMemcpyDtoD);
  GPUIO_TOOL_SYMBOL(cuMemcpyDtoH);
  GPUIO_TOOL_SYMBOL(cuMemcpyHtoD);
};

}  // namespace gpuio::tools
