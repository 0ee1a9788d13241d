#ifndef AD_GPU_PRIVATE_H_INCLUDED
#define AD_GPU_PRIVATE_H_INCLUDED

#include "ad_gpu.h"
#include "api/core.h"
#include "api/datarep.h"

/* Written by adio/graft: ADIOI_GPU_Count, the type of the table's counts, and
 * ADIOI_GPU_CALLER_REPORTS, whether one place above the MPI layer runs the error handler. */
#include "ad_gpu_config.h"

/* fd->file_system and fd->fs_ptr stay the lower driver's, so our state is found from fd->fns. */
typedef struct {
  ADIOI_Fns table;
  ADIOI_Fns* lower;
  ADIO_File fd; /* The shared pointer's side file inherits the table, and is not this. */
  struct gpuio_file* core;
} ADIOI_GPU_File;

/* Null unless the driver is stacked on this very file. */
ADIOI_GPU_File* ADIOI_GPU_File_of(ADIO_File fd);

/* How many calls to the lower driver this thread is in. That driver re-enters the table. */
extern __thread int ADIOI_GPU_Depth;

/* MPICH 5 hands ROMIO internal handles for the named types: the public ones, with the third byte
 * set. external32 depends on which type it really is. */
static inline MPI_Datatype ADIOI_GPU_Public_type(MPI_Datatype type) {
  return (unsigned)type >> 24 == 0x4c ? (MPI_Datatype)((unsigned)type & 0xff00ffffU) : type;
}

/* Runs the error handler, unless the caller will. */
static inline int ADIOI_GPU_Reported(ADIO_File fd, int error) {
  return error == MPI_SUCCESS || ADIOI_GPU_CALLER_REPORTS ? error : MPIO_Err_return_file(fd, error);
}

extern const struct gpuio_file_ops ADIOI_GPU_File_ops;

// clang-format off
#define ADIOI_GPU_CORE_FUNCTIONS(X)                                                  \
  X(version) X(open) X(close) X(sync) X(set_view) X(get_view) X(changed)             \
  X(access) X(error) X(plain_hints) X(show_settings) \
  X(view_ended) X(moved_pointer) X(end_split) X(wait_for_name) X(drain_from) \
  X(deferred_end) X(type_extent) X(request_failure) X(wants_threads) X(resized) \
  X(before_abort) X(before_finalize)
// clang-format on

typedef struct {
#define ADIOI_GPU_MEMBER(name) __typeof__(gpuio_core_##name)* name;
  ADIOI_GPU_CORE_FUNCTIONS(ADIOI_GPU_MEMBER)
#undef ADIOI_GPU_MEMBER
} ADIOI_GPU_Core_functions;

extern ADIOI_GPU_Core_functions ADIOI_GPU_Core;

/* Null, or why this process has no core. */
const char* ADIOI_GPU_Why_no_core(void);

/* Collective. Whether every rank has the core; if not, the first that lacks it says why, once. */
int ADIOI_GPU_Load_core(MPI_Comm comm);

/* The twelve members that carry the application's buffer. */
void ADIOI_GPU_Hook_transfers(ADIOI_Fns* table);

#endif
