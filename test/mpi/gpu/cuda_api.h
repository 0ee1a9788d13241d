// The CUDA driver calls that the tests make.
#ifndef GPUIO_TEST_MPI_GPU_CUDA_API_H_
#define GPUIO_TEST_MPI_GPU_CUDA_API_H_

#include <cuda.h>

#include "mpi/gpu/library.h"

namespace suite {

struct CudaApi {
  void* library;
  SUITE_SYMBOL(cuInit);
  SUITE_SYMBOL(cuDeviceGetCount);
  SUITE_SYMBOL(cuDevicePrimaryCtxGetState);
  SUITE_SYMBOL(cuDevicePrimaryCtxRetain);
  SUITE_SYMBOL(cuCtxGetCurrent);
  SUITE_SYMBOL(cuCtxSetCurrent);
  SUITE_SYMBOL(cuCtxPushCurrent);
  SUITE_SYMBOL(cuCtxPopCurrent);
  SUITE_SYMBOL(cuStreamCreate);
  SUITE_SYMBOL(cuStreamSynchronize);
  SUITE_SYMBOL(cuLaunchHostFunc);
  SUITE_SYMBOL(cuMemcpyAsync);
  SUITE_SYMBOL(cuMemsetD8Async);
  SUITE_SYMBOL(cuMemAlloc);
  SUITE_SYMBOL(cuMemAllocAsync);
  SUITE_SYMBOL(cuMemAllocManaged);
  SUITE_SYMBOL(cuMemHostAlloc);
  SUITE_SYMBOL(cuMemFree);
  SUITE_SYMBOL(cuMemFreeAsync);
  SUITE_SYMBOL(cuMemFreeHost);
  SUITE_SYMBOL(cuMemGetAllocationGranularity);
  SUITE_SYMBOL(cuMemAddressReserve);
  SUITE_SYMBOL(cuMemAddressFree);
  SUITE_SYMBOL(cuMemCreate);
  SUITE_SYMBOL(cuMemRelease);
  SUITE_SYMBOL(cuMemMap);
  SUITE_SYMBOL(cuMemUnmap);
  SUITE_SYMBOL(cuMemSetAccess);

  // cuda.h's own name for this call changes signature between releases; _v2 is in all of them.
  using CreateContext = CUresult (*)(CUcontext*, unsigned, CUdevice);
  CreateContext create_context =
      reinterpret_cast<CreateContext>(require(library, "cuCtxCreate_v2"));
};

// Usable once load_cuda() has succeeded.
const CudaApi& cuda();

}  // namespace suite

#endif  // GPUIO_TEST_MPI_GPU_CUDA_API_H_
