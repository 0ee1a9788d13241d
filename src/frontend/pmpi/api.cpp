// include/gpuio/gpuio.h. It finds files through the core, so it serves both frontends.
#pragma GCC visibility push(default)
#include "gpuio/gpuio.h"
#pragma GCC visibility pop

#include "api/core.h"
#include "api/staging.h"

namespace {

// A program that writes serial files may never have started MPI, and can then have no message.
int refuse(const char* message) {
  int initialized = 0;
  PMPI_Initialized(&initialized);
  return initialized != 0 ? gpuio_core_error(MPI_ERR_ARG, message) : MPI_ERR_ARG;
}

template <class Setter>
int order_after(gpuio_order kind, void* handle, Setter tie) {
  switch (static_cast<int>(kind)) {
    case GPUIO_DEFAULT_ORDER:
      return tie("", nullptr);
    case GPUIO_CUDA_STREAM:
      return tie("cuda", handle);
    case GPUIO_HIP_STREAM:
      return tie("hip", handle);
    case GPUIO_ZE_EVENT:
      return handle == nullptr ? refuse("the event is null") : tie("ze", handle);
    default:
      return refuse("the kind of order is not one of enum gpuio_order");
  }
}

}  // namespace

int gpuio_file_order_after(MPI_File file, gpuio_order kind, void* handle) {
  return order_after(kind, handle,
                     [&](const char* api, void* tied) { return gpuio_core_tie(file, api, tied); });
}

int gpuio_order_after(gpuio_order kind, void* handle) {
  return order_after(kind, handle, [](const char* api, void* tied) {
    gpuio_core_tie_thread(api, tied);
    return MPI_SUCCESS;
  });
}

int gpuio_flush() { return gpuio_core_flush(); }

int gpuio_add_ze_context(void* context) {
  return context == nullptr ? gpuio_core_error(MPI_ERR_ARG, "the context is null")
                            : gpuio_core_use_context(context, 1);
}

int gpuio_remove_ze_context(void* context) { return gpuio_core_use_context(context, 0); }
