// The HIP calls that the tests make.
#ifndef GPUIO_TEST_MPI_GPU_HIP_API_H_
#define GPUIO_TEST_MPI_GPU_HIP_API_H_

#include "mpi/gpu/library.h"
#include "tools/gpu/hip_runtime.hpp"

namespace suite {

struct HipApi : gpuio::tools::HipRuntime {
  GPUIO_TOOL_SYMBOL(hipGetDevice);
  GPUIO_TOOL_SYMBOL(hipDeviceReset);
  GPUIO_TOOL_SYMBOL(hipGetLastError);
  GPUIO_TOOL_SYMBOL(hipStreamCreateWithFlags);
  GPUIO_TOOL_SYMBOL(hipStreamSynchronize);
  GPUIO_TOOL_SYMBOL(hipStreamAddCallback);
  GPUIO_TOOL_SYMBOL(hipMemcpyAsync);
  GPUIO_TOOL_SYMBOL(hipMemsetAsync);
  GPUIO_TOOL_SYMBOL(hipMemGetAddressRange);
  GPUIO_TOOL_SYMBOL(hipRuntimeGetVersion);
  GPUIO_TOOL_SYMBOL(hipMallocManaged);
  GPUIO_TOOL_SYMBOL(hipMemAddressReserve);
  GPUIO_TOOL_SYMBOL(hipMemAddressFree);
  GPUIO_TOOL_SYMBOL(hipMemCreate);
  GPUIO_TOOL_SYMBOL(hipMemRelease);
  GPUIO_TOOL_SYMBOL(hipMemMap);
  GPUIO_TOOL_SYMBOL(hipMemUnmap);
  GPUIO_TOOL_SYMBOL(hipMemSetAccess);

  // The header overloads it.
  using MallocAsync = hipError_t (*)(void**, size_t, hipStream_t);
  MallocAsync hipMallocAsync = library.require<MallocAsync>("hipMallocAsync");

  // Fails until the runtime has started, and unlike HIP's calls does not start it.
  using SystemInfo = int (*)(int, void*);
  SystemInfo system_info = library.require<SystemInfo>("hsa_system_get_info");
};

// Usable once load_hip() has succeeded.
const HipApi& hip();

// Makes a device current for one scope.
class OnHipDevice {
 public:
  explicit OnHipDevice(int device) {
    SUITE_DRIVER(hip().hipGetDevice(&outer_));
    SUITE_DRIVER(hip().hipSetDevice(device));
  }
  OnHipDevice(const OnHipDevice&) = delete;
  OnHipDevice& operator=(const OnHipDevice&) = delete;
  ~OnHipDevice() { static_cast<void>(hip().hipSetDevice(outer_)); }

 private:
  int outer_ = 0;
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_GPU_HIP_API_H_
