// The CUDA driver calls that the tests make.
#ifndef GPUIO_TEST_MPI_GPU_CUDA_API_H_
#define GPUIO_TEST_MPI_GPU_CUDA_API_H_

#include "mpi/gpu/library.h"
#include "tools/gpu/cuda_driver.hpp"

namespace suite {

struct CudaApi : gpuio::tools::CudaDriver {
  GPUIO_TOOL_SYMBOL(cuDevicePrimaryCtxGetState);
  GPUIO_TOOL_SYMBOL(cuDevicePrimaryCtxReset);
  GPUIO_TOOL_SYMBOL(cuCtxGetCurrent);
  GPUIO_TOOL_SYMBOL(cuCtxPushCurrent);
  GPUIO_TOOL_SYMBOL(cuCtxPopCurrent);
  GPUIO_TOOL_SYMBOL(cuStreamCreate);
  GPUIO_TOOL_SYMBOL(cuStreamSynchronize);
  GPUIO_TOOL_SYMBOL(cuLaunchHostFunc);
  GPUIO_TOOL_SYMBOL(cuMemcpyAsync);
  GPUIO_TOOL_SYMBOL(cuMemsetD8Async);
  GPUIO_TOOL_SYMBOL(cuMemAllocAsync);
  GPUIO_TOOL_SYMBOL(cuMemAllocManaged);
  GPUIO_TOOL_SYMBOL(cuMemFreeAsync);
  GPUIO_TOOL_SYMBOL(cuMemGetAllocationGranularity);
  GPUIO_TOOL_SYMBOL(cuMemAddressReserve);
  GPUIO_TOOL_SYMBOL(cuMemAddressFree);
  GPUIO_TOOL_SYMBOL(cuMemCreate);
  GPUIO_TOOL_SYMBOL(cuMemRelease);
  GPUIO_TOOL_SYMBOL(cuMemMap);
  GPUIO_TOOL_SYMBOL(cuMemUnmap);
  GPUIO_TOOL_SYMBOL(cuMemSetAccess);

  // cuda.h's own name for this call changes signature between releases; _v2 is in all of them.
  using CreateContext = CUresult (*)(CUcontext*, unsigned, CUdevice);
  CreateContext create_context = library.require<CreateContext>("cuCtxCreate_v2");
};

// Usable once load_cuda() has succeeded.
const CudaApi& cuda();

}  // namespace suite

#endif  // GPUIO_TEST_MPI_GPU_CUDA_API_H_
