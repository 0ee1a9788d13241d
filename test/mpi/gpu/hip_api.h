// The HIP calls that the tests make.
#ifndef GPUIO_TEST_MPI_GPU_HIP_API_H_
#define GPUIO_TEST_MPI_GPU_HIP_API_H_

#include <hip/hip_runtime_api.h>

#include "mpi/gpu/library.h"

namespace suite {

struct HipApi {
  void* library;
  SUITE_SYMBOL(hipGetDeviceCount);
  SUITE_SYMBOL(hipGetDevice);
  SUITE_SYMBOL(hipSetDevice);
  SUITE_SYMBOL(hipDeviceReset);
  SUITE_SYMBOL(hipGetLastError);
  SUITE_SYMBOL(hipStreamCreateWithFlags);
  SUITE_SYMBOL(hipStreamSynchronize);
  SUITE_SYMBOL(hipStreamAddCallback);
  SUITE_SYMBOL(hipMemcpy);
  SUITE_SYMBOL(hipMemcpyAsync);
  SUITE_SYMBOL(hipMemsetAsync);
  SUITE_SYMBOL(hipMemGetAddressRange);
  SUITE_SYMBOL(hipMalloc);
  SUITE_SYMBOL(hipRuntimeGetVersion);
  SUITE_SYMBOL(hipMallocManaged);
  SUITE_SYMBOL(hipMemAddressReserve);
  SUITE_SYMBOL(hipMemAddressFree);
  SUITE_SYMBOL(hipMemCreate);
  SUITE_SYMBOL(hipMemRelease);
  SUITE_SYMBOL(hipMemMap);
  SUITE_SYMBOL(hipMemUnmap);
  SUITE_SYMBOL(hipMemSetAccess);
  SUITE_SYMBOL(hipHostMalloc);
  SUITE_SYMBOL(hipFree);
  SUITE_SYMBOL(hipHostFree);

  // The header overloads it.
  using MallocAsync = hipError_t (*)(void**, size_t, hipStream_t);
  MallocAsync hipMallocAsync = reinterpret_cast<MallocAsync>(require(library, "hipMallocAsync"));

  // Fails until the runtime has started, and unlike HIP's calls does not start it.
  using SystemInfo = int (*)(int, void*);
  SystemInfo system_info = reinterpret_cast<SystemInfo>(require(library, "hsa_system_get_info"));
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
