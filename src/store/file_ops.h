/* What a frontend gives the core: the MPI's own file, for host buffers only. Private to gpuio. */
#ifndef GPUIO_STORE_FILE_OPS_H_
#define GPUIO_STORE_FILE_OPS_H_

#include <mpi.h>

enum gpuio_direction { GPUIO_WRITE, GPUIO_READ };
enum gpuio_position { GPUIO_AT_OFFSET, GPUIO_AT_POINTER, GPUIO_AT_SHARED_POINTER };
enum gpuio_manner { GPUIO_BLOCKING, GPUIO_NONBLOCKING, GPUIO_SPLIT };

/* One data-access call. A collective at the shared pointer is an ordered call. */
struct gpuio_access {
  enum gpuio_direction direction;
  enum gpuio_position position;
  int collective;
  enum gpuio_manner manner;
  MPI_Offset offset; /* In etypes. */
  const void* buffer;
  MPI_Count count;
  MPI_Datatype type;
};

/* The last two are gpuio's own. */
enum gpuio_representation {
  GPUIO_UNKNOWN_REPRESENTATION = -1,
  GPUIO_NATIVE,
  GPUIO_EXTERNAL32,
  GPUIO_FLOAT32,
  GPUIO_FLOAT32_BE
};

struct gpuio_view {
  MPI_Offset displacement;
  MPI_Datatype etype;
  MPI_Datatype filetype;
  int representation;
};

enum gpuio_quantity { GPUIO_SIZE, GPUIO_ATOMICITY, GPUIO_POINTER, GPUIO_SHARED_POINTER };

/* Each int is an MPI error code. Offsets are in etypes of the view. */
struct gpuio_file_ops {
  /* Whether a call that fails has already run the file's error handler. */
  int reports_errors;

  MPI_File (*application_handle)(void* file);
  /* The MPI's own POSIX descriptor, or a negative number. The core checks that it is the file's. */
  int (*descriptor)(void* file);

  /* The core frees the types, unless they are predefined, and the info. */
  int (*get_view)(void* file, struct gpuio_view* view);
  int (*get_info)(void* file, MPI_Info* info);
  int (*get)(void* file, enum gpuio_quantity quantity, MPI_Offset* value);
  int (*get_byte_offset)(void* file, MPI_Offset offset, MPI_Offset* byte);
  int (*seek)(void* file, MPI_Offset offset);
  int (*seek_shared)(void* file, MPI_Offset offset); /* Collective. */

  /* Blocking: at an offset, or independent at the shared pointer. */
  int (*transfer)(void* file, const struct gpuio_access* access, MPI_Status* status);

  /* Collective. Sets romio_cb_write to "enable", or back to "automatic". */
  int (*aggregate_writes)(void* file, int always);

  /* Runs the file's error handler. */
  int (*report)(void* file, int error);

  /* Null in a frontend above the MPI's own bookkeeping. One below it has this, and no seek_shared.
   */
  /* Moves the shared pointer in one step, and gives its old value. */
  int (*claim_shared)(void* file, MPI_Offset etypes, MPI_Offset* offset);
};

#endif
