/* gpuio's public interface, for C and C++. Link with -lgpuio. MPI-IO on device buffers needs none
 * of it. Each function is local and returns an MPI error code, without running an error handler. */
#ifndef GPUIO_GPUIO_H_
#define GPUIO_GPUIO_H_

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

enum gpuio_order {
  GPUIO_DEFAULT_ORDER = 0, /* What the setting gpuio_sync says. The handle is ignored. */
  GPUIO_CUDA_STREAM = 1,   /* A cudaStream_t or CUstream. */
  GPUIO_HIP_STREAM = 2,    /* A hipStream_t. */
  GPUIO_ZE_EVENT = 3       /* A host-visible ze_event_handle_t. */
};

/* From now on, each transfer between the file and that vendor's device memory starts after the work
 * that is on the stream when the transfer is called for, or once the event is signalled, and waits
 * for no other GPU work. Keep the handle valid until the file is closed or given another order, and
 * do not reset or destroy an event before the transfers that follow it are complete. */
int gpuio_file_order_after(MPI_File file, enum gpuio_order kind, void* handle);

/* The same for all transfers that this thread calls for, those of HDF5, PnetCDF and netCDF too. A
 * file's own order comes first. It needs no MPI_Init. */
int gpuio_order_after(enum gpuio_order kind, void* handle);

/* Waits until all that this process has written behind has reached its files, closed ones too.
 * Returns the first failure among those writes that the program has not been told of. */
int gpuio_flush(void);

/* Has gpuio look for buffers in this ze_context_handle_t before its own, and copy them there.
 * Remove the context before destroying it; that waits for the pending transfers. */
int gpuio_add_ze_context(void* context);
int gpuio_remove_ze_context(void* context);

#ifdef __cplusplus
}
#endif

#endif
