// The HIP runtime as an application loads it. The tests add to this table.
#pragma once

#include <hip/hip_runtime_api.h>

#include <string>

#include "tools/library.hpp"

namespace gpuio::tools {

// The bare name comes first, so that LD_LIBRARY_PATH decides and not the version.
inline Library open_hip_runtime() {
  std::string first_reason;
  for (const char* suffix : {"", ".7", ".6", ".5"}) {
    try {
      return Library(std::string("libamdhip64.so") + suffix);
    } catch (const std::runtime_error& error) {
      if (first_reason.empty()) first_reason = error.what();
    }
  }
  throw LibraryNotLoaded(first_reason);
}

struct HipRuntime {
  Library library = open_hip_runtime();
  GPUIO_TOOL_SYMBOL(hipDeviceGetName);
  GPUIO_TOOL_SYMBOL(hipDeviceSynchronize);
  GPUIO_TOOL_SYMBOL(hipFree);
  GPUIO_TOOL_SYMBOL(hipGetDeviceCount);
  GPUIO_TOOL_SYMBOL(hipGetErrorName);
  GPUIO_TOOL_SYMBOL(hipHostFree);
  GPUIO_TOOL_SYMBOL(hipHostMalloc);
  GPUIO_TOOL_SYMBOL(hipMalloc);
  GPUIO_TOOL_SYMBOL(hipMemcpy);
  GPUIO_TOOL_SYMBOL(hipMemcpy3D);
  GPUIO_TOOL_SYMBOL(hipSetDevice);
};

}  // namespace gpuio::tools
