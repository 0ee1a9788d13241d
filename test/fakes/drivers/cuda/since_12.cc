// What a CUDA 11 driver lacks, batches aside.
#include "cuda/symbols.h"

#undef cuEventElapsedTime

namespace softgpu::cuda {

int driver_version() { return CUDA_VERSION; }

#if CUDA_VERSION >= 12000
SOFTGPU_EXPORT CUresult cuGetProcAddress_v2(const char* name, void** function, int version,
                                            cuuint64_t flags,
                                            CUdriverProcAddressQueryResult* status) {
  return static_cast<CUresult>(driver_call(__func__, CallType::kHostOnly, [&] {
    const Symbol symbol = find_symbol(name, version, flags);
    output(function) = symbol.address;
    if (status == nullptr) return;
    *status = symbol.needs_newer_version ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                         : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    if (symbol.address != nullptr) *status = CU_GET_PROC_ADDRESS_SUCCESS;
  }));
}

SOFTGPU_EXPORT CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return call(__func__, CallType::kHostOnly, [&] {
    // The way to learn that a remembered context has gone, so that breaks no rule.
    if (handle != nullptr) {
      const ContextPtr context = state().contexts.find(handle);
      if (!context || context->id == 0) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    }
    output(id) = context_or_current(handle)->id;
    return CUDA_SUCCESS;
  });
}
#endif

#if CUDA_VERSION >= 12050
SOFTGPU_EXPORT CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* parameters,
                                       unsigned /*flags*/, CUdevice device) {
  return call(__func__, [&] {
    CUcontext& result = output(context);
    if (parameters != nullptr && parameters->numExecAffinityParams != 0) {
      return CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY;
    }
    result = create_context(device);
    return CUDA_SUCCESS;
  });
}

SOFTGPU_EXPORT CUresult cuCtxRecordEvent(CUcontext handle, CUevent event_handle) {
  return call(__func__, [&] {
    const ContextPtr context = context_or_current(handle);
    const auto event = find_event(event_handle);
    require(event->context == context->handle, CUDA_ERROR_INVALID_HANDLE,
            "the event is of another context");
    Captures::get().check_none_on(context->handle, kCaptureUnsupported);
    ++engine().counters.device_syncs;
    event->recorded = engine().submit(stamp(*event), all_work(*context))->done;
  });
}
#endif

#if CUDA_VERSION >= 12080
SOFTGPU_EXPORT CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end);

SOFTGPU_EXPORT CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}
#endif

#if CUDA_VERSION >= 13000
SOFTGPU_EXPORT CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext handle) {
  return call(__func__, CallType::kHostOnly,
              [&] { output(device) = context_or_current(handle)->device; });
}

SOFTGPU_EXPORT CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return call(__func__, [&] { return synchronize(*context_or_current(handle)); });
}
#endif

}  // namespace softgpu::cuda
