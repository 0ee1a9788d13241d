/* Staging for the frontends of libraries that touch the buffer above MPI-IO. Private to gpuio.
 * Only what takes an MPI handle or a site calls MPI, so the rest works before MPI_Init too. */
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

/* False for device memory, unless it is managed or is the CPU's own too. */
int gpuio_core_cpu_can_read(const void* address);

/* Whether a frontend to MPI-IO has taken this file. */
int gpuio_core_serves(MPI_File file);

/* Some of the application's bytes, in packed order, checked against their allocations. */
struct gpuio_buffer;
int gpuio_core_buffer_of_boxes(const void* base, const struct gpuio_box* boxes, size_t count,
                               struct gpuio_buffer** buffer, struct gpuio_reason* reason);
int gpuio_core_buffer_of_type(const void* base, MPI_Count count, MPI_Datatype type,
                              struct gpuio_buffer** buffer, struct gpuio_reason* reason);
/* A box of a buffer's packed bytes. The new buffer needs none of the old ones. */
struct gpuio_part {
  const struct gpuio_buffer* buffer;
  struct gpuio_box packed;
};
int gpuio_core_buffer_of_parts(const struct gpuio_part* parts, size_t count,
                               struct gpuio_buffer** buffer, struct gpuio_reason* reason);
int gpuio_core_buffer_on_device(const struct gpuio_buffer* buffer);
void gpuio_core_buffer_free(struct gpuio_buffer* buffer);

/* Host memory from the pool, pinned if possible for the device that `address` is on. */
struct gpuio_window;
int gpuio_core_window_take(const void* address, size_t size, struct gpuio_window** window,
                           void** data, struct gpuio_reason* reason);
void gpuio_core_window_give_back(struct gpuio_window* window);

/* A library's file: its settings, its statistics and the ranks that opened it. Null stands for any
 * file that one process has opened alone. */
struct gpuio_library_file;

/* Null unless a frontend to MPI-IO has taken this file. */
struct gpuio_library_file* gpuio_core_library_file_of(MPI_File file);

/* Collective, after the library's own open, before which gpuio_core_opens was `earlier_opens`. If
 * the library has opened an MPI file on all ranks, the site is that file's. Without a name it has
 * the settings and statistics of a null site. */
int gpuio_core_library_file_open(MPI_Comm comm, unsigned earlier_opens, const char* name,
                                 MPI_Info info, struct gpuio_library_file** site,
                                 struct gpuio_reason* reason);

/* Collective if the site came from gpuio_core_library_file_open. Its MPI file may be closed
 * already. */
void gpuio_core_library_file_close(struct gpuio_library_file* site);

/* Leaves the greatest of the ranks' values, for each of GPUIO_VOTES. If a rank gives a failure,
 * with a nonzero `code` of the caller's choice, all return the code and the text of one that does.
 */
#define GPUIO_VOTES 2
int gpuio_core_vote(struct gpuio_library_file* site, int64_t* values, int code, const char* failure,
                    struct gpuio_reason* reason);

/* Whether gpuio_core_may_defer can matter: for the site's MPI file, on which the ranks agree, or
 * with null for any. */
int gpuio_core_defers(struct gpuio_library_file* site);

/* Collective. Returns when every rank's deferred writes have reached the site's MPI file. */
int gpuio_core_library_file_drain(struct gpuio_library_file* site, struct gpuio_reason* reason);

/* The bytes that suit one call of a library. */
enum gpuio_round {
  GPUIO_ROUND_ALONE,
  GPUIO_ROUND_OF_ALL,
  GPUIO_ROUND_OF_CHUNKS, /* Of all ranks, on a chunked dataset. */
  GPUIO_ROUND_OF_BATCH   /* On many datasets or variables. */
};
size_t gpuio_core_window_size(struct gpuio_library_file* site, enum gpuio_round kind);

/* A buffer's packed bytes, cut into windows. */
struct gpuio_windows {
  enum gpuio_direction direction;
  const struct gpuio_buffer* buffer;
  const int64_t* ends;
  size_t count;
  int preload; /* Whether a read's windows start as copies of the buffer. */
};

/* Has the library write or read the next window, and may change it. Nonzero ends the transfer. */
typedef int (*gpuio_window_call)(void* self, void* window);

/* Makes the calls in order on this thread, and meanwhile copies other windows from or to the
 * device. A call that ends the transfer is no failure of this function's. */
int gpuio_core_stage(struct gpuio_library_file* site, const struct gpuio_windows* windows,
                     gpuio_window_call call, void* self, struct gpuio_reason* reason);

/* Behind gpuio_order_after. See gpuio_core_tie. */
void gpuio_core_tie_thread(const char* api, void* stream_or_event);

/* layout/convert.hpp, for arrays in the CPU's byte order. */
void gpuio_core_swap(void* words, size_t width, size_t count);
void gpuio_core_narrow(const void* doubles, void* floats, size_t count);
void gpuio_core_widen(const void* floats, void* doubles, size_t count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
