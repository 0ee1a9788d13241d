// include/gpuio/gpuio.h. It finds files through the core, so it serves both doors.
#pragma GCC visibility push(default)
#include "gpuio/gpuio.h"
#pragma GCC visibility pop

#include "core/core.h"

int gpuio_file_order_after(MPI_File file, gpuio_order kind, void* handle) {
  switch (static_cast<int>(kind)) {
    case GPUIO_DEFAULT_ORDER:
      return gpuio_core_tie(file, "", nullptr);
    case GPUIO_CUDA_STREAM:
      return gpuio_core_tie(file, "cuda", handle);
    case GPUIO_HIP_STREAM:
      return gpuio_core_tie(file, "hip", handle);
    case GPUIO_ZE_EVENT:
      return handle == nullptr ? gpuio_core_error(MPI_ERR_ARG, "the event is null")
                               : gpuio_core_tie(file, "ze", handle);
    default:
      return gpuio_core_error(MPI_ERR_ARG, "the kind of order is not one of enum gpuio_order");
  }
}

int gpuio_flush() { return gpuio_core_flush(); }

int gpuio_add_ze_context(void* context) {
  return context == nullptr ? gpuio_core_error(MPI_ERR_ARG, "the context is null")
                            : gpuio_core_use_context(context, 1);
}

int gpuio_remove_ze_context(void* context) { return gpuio_core_use_context(context, 0); }
