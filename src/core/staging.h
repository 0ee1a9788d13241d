/* Staging for the doors of libraries that touch the buffer above MPI-IO. Private to gpuio.
 * Only gpuio_core_buffer_of_type calls MPI, so the rest works before MPI_Init too. */
#ifndef GPUIO_CORE_STAGING_H_
#define GPUIO_CORE_STAGING_H_

#include <stddef.h>
#include <stdint.h>

#include "store/file_ops.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Rows of `width` bytes from `offset`, packed row by row and then slice by slice. */
struct gpuio_box {
  int64_t offset;
  int64_t width;
  int64_t rows;
  int64_t row_step;
  int64_t slices;
  int64_t slice_step;
};

/* Each function that takes one returns 0, or an MPI error class and fills it. */
struct gpuio_reason {
  char text[256];
};

/* Whether the CPU must keep off this address. Starts no driver. */
int gpuio_core_on_device(const void* address);

/* Whether a door to MPI-IO has taken this file. */
int gpuio_core_serves(MPI_File file);

/* GPUIO_HDF5_WINDOW, in bytes. Zero leaves the size to the door. */
size_t gpuio_core_hdf5_window(void);

/* Some of the application's bytes, in packed order, checked against their allocations. */
struct gpuio_buffer;
int gpuio_core_buffer_of_boxes(const void* base, const struct gpuio_box* boxes, size_t count,
                               struct gpuio_buffer** buffer, struct gpuio_reason* reason);
int gpuio_core_buffer_of_type(const void* base, MPI_Count count, MPI_Datatype type,
                              struct gpuio_buffer** buffer, struct gpuio_reason* reason);
int gpuio_core_buffer_on_device(const struct gpuio_buffer* buffer);
void gpuio_core_buffer_free(struct gpuio_buffer* buffer);

/* Host memory from the pool, pinned if possible for the device that `address` is on. */
struct gpuio_window;
int gpuio_core_window_take(const void* address, size_t size, struct gpuio_window** window,
                           void** data, struct gpuio_reason* reason);
void gpuio_core_window_give_back(struct gpuio_window* window);

/* Copies `size` packed bytes, from the buffer's `from`th on, to the window at `at` for GPUIO_WRITE,
 * and back for GPUIO_READ. It follows GPUIO_SYNC, never writes a gap, and is complete on return. */
int gpuio_core_copy(enum gpuio_direction direction, const struct gpuio_buffer* buffer, int64_t from,
                    int64_t size, struct gpuio_window* window, size_t at,
                    struct gpuio_reason* reason);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
