#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>

#include "support/error.hpp"
#include "support/shared_library.hpp"

namespace gpuio {

// The entry points of libcuda.so.1. All but the optional ones date from CUDA 10.2 or before.
struct CudaDriver {
  SharedLibrary library;
  GPUIO_SYMBOL(cuGetErrorName);
  GPUIO_SYMBOL(cuPointerGetAttributes);
  GPUIO_SYMBOL(cuMemGetAddressRange);
  GPUIO_SYMBOL(cuDeviceGet);
  GPUIO_SYMBOL(cuDeviceGetAttribute);
  GPUIO_SYMBOL(cuDevicePrimaryCtxRetain);
  GPUIO_SYMBOL(cuCtxGetCurrent);
  GPUIO_SYMBOL(cuCtxGetDevice);
  GPUIO_SYMBOL(cuCtxPushCurrent);
  GPUIO_SYMBOL(cuCtxPopCurrent);
  GPUIO_SYMBOL(cuCtxSynchronize);
  GPUIO_SYMBOL(cuStreamCreate);
  GPUIO_SYMBOL(cuStreamDestroy);
  GPUIO_SYMBOL(cuStreamGetCtx);
  GPUIO_SYMBOL(cuStreamSynchronize);
  GPUIO_SYMBOL(cuStreamWaitEvent);
  GPUIO_SYMBOL(cuEventCreate);
  GPUIO_SYMBOL(cuEventDestroy);
  GPUIO_SYMBOL(cuEventQuery);
  GPUIO_SYMBOL(cuStreamQuery);
  GPUIO_SYMBOL(cuEventRecord);
  GPUIO_SYMBOL(cuEventSynchronize);
  GPUIO_SYMBOL(cuMemHostAlloc);
  GPUIO_SYMBOL(cuMemFreeHost);
  GPUIO_SYMBOL(cuMemcpyDtoH);
  GPUIO_SYMBOL(cuMemcpyHtoD);
  GPUIO_SYMBOL(cuMemcpyDtoHAsync);
  GPUIO_SYMBOL(cuMemcpyHtoDAsync);
  GPUIO_SYMBOL(cuMemcpy2DAsync);
  GPUIO_SYMBOL(cuMemcpy3DAsync);
  GPUIO_OPTIONAL_SYMBOL(cuMemHostRegister_v2, CUresult(void*, size_t, unsigned));
  GPUIO_OPTIONAL_SYMBOL(cuMemHostUnregister, CUresult(void*));
  GPUIO_OPTIONAL_SYMBOL(cuCtxGetId, CUresult(CUcontext, unsigned long long*));
  GPUIO_OPTIONAL_SYMBOL(cuThreadExchangeStreamCaptureMode, CUresult(CUstreamCaptureMode*));
  GPUIO_OPTIONAL_SYMBOL(cuStreamCreateWithPriority, CUresult(CUstream*, unsigned, int));
  GPUIO_OPTIONAL_SYMBOL(cuMemAlloc_v2, CUresult(CUdeviceptr*, size_t));
  GPUIO_OPTIONAL_SYMBOL(cuMemcpyDtoDAsync_v2, CUresult(CUdeviceptr, CUdeviceptr, size_t, CUstream));
  GPUIO_OPTIONAL_SYMBOL(cuMemFree_v2, CUresult(CUdeviceptr));
  GPUIO_OPTIONAL_SYMBOL(cuCtxRecordEvent, CUresult(CUcontext, CUevent));
  GPUIO_OPTIONAL_SYMBOL(cuModuleLoadData, CUresult(CUmodule*, const void*));
  GPUIO_OPTIONAL_SYMBOL(cuModuleGetFunction, CUresult(CUfunction*, CUmodule, const char*));
  GPUIO_OPTIONAL_SYMBOL(cuLaunchKernel,
                        CUresult(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, CUstream, void**, void**));
#if CUDA_VERSION >= 12080
  // The 12.8 form, which later drivers keep under this name whatever the header renames it to.
  using BatchCopy = CUresult (*)(CUdeviceptr*, CUdeviceptr*, size_t*, size_t, CUmemcpyAttributes*,
                                 size_t*, size_t, size_t*, CUstream);
  BatchCopy batch_copy = library.find<BatchCopy>("cuMemcpyBatchAsync");
#endif

  // Where registered memory has another address on the GPU, as under WSL2, a batch with the host's
  // address faults and so kills the context.
  bool batches([[maybe_unused]] CUdevice device) const {
    int same_address = 0;
#if CUDA_VERSION >= 12080
    constexpr auto kAttribute = CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM;
    if (batch_copy != nullptr)
      check(cuDeviceGetAttribute(&same_address, kAttribute, device), "asking for the GPU's limits");
#endif
    return same_address != 0;
  }

  // Zero if the driver does not know the address.
  std::uint64_t attribute(CUpointer_attribute which, CUdeviceptr address) const {
    std::uint64_t value = 0;
    void* slot = &value;
    return cuPointerGetAttributes(1, &which, &slot, address) == CUDA_SUCCESS ? value : 0;
  }

  void check(CUresult result, const char* action) const {
    if (result == CUDA_SUCCESS) return;
    const char* name = nullptr;
    const bool named = cuGetErrorName(result, &name) == CUDA_SUCCESS && name != nullptr;
    throw Error(Cause::io,
                (named ? name : "CUDA error " + std::to_string(result)) + " while " + action);
  }
};

// Makes a context current, and lifts the bans of another thread's graph capture, for one scope.
class CudaScope {
 public:
  enum class Capture { relaxed, as_is };

  CudaScope(const CudaDriver& driver, CUcontext context, Capture capture = Capture::relaxed)
      : driver_(driver),
        relax_(capture == Capture::relaxed && driver.cuThreadExchangeStreamCaptureMode != nullptr) {
    driver.check(driver.cuCtxGetCurrent(&outer_), "finding the current context");
    pushed_ = outer_ != context;
    if (pushed_) driver.check(driver.cuCtxPushCurrent(context), "entering the buffer's context");
    exchange_mode();
  }
  CudaScope(const CudaScope&) = delete;
  CudaScope& operator=(const CudaScope&) = delete;
  ~CudaScope() {
    exchange_mode();
    CUcontext popped = nullptr;
    if (pushed_) driver_.cuCtxPopCurrent(&popped);
  }

  // The application's current context, if that is another one.
  CUcontext other_context() const { return pushed_ ? outer_ : nullptr; }

 private:
  void exchange_mode() {
    // If the first exchange fails, a second would leave the thread in our mode.
    relax_ = relax_ && driver_.cuThreadExchangeStreamCaptureMode(&mode_) == CUDA_SUCCESS;
  }

  const CudaDriver& driver_;
  bool relax_;
  CUcontext outer_ = nullptr;
  bool pushed_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace gpuio
