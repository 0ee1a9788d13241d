/* Puts the application's transfers to the core, and passes on those that it declines. */
#include "ad_gpu_private.h"

static struct gpuio_access ADIOI_GPU_Access(int kind, int file_ptr_type, ADIO_Offset offset,
                                            const void* buf, MPI_Count count,
                                            MPI_Datatype datatype) {
  struct gpuio_access access = {kind & ADIOI_GPU_READ ? GPUIO_READ : GPUIO_WRITE,
                                GPUIO_AT_OFFSET,
                                (kind & ADIOI_GPU_COLLECTIVE) != 0,
                                kind & ADIOI_GPU_NONBLOCKING ? GPUIO_NONBLOCKING
                                : kind & ADIOI_GPU_SPLIT     ? GPUIO_SPLIT
                                                             : GPUIO_BLOCKING,
                                offset,
                                buf,
                                count,
                                ADIOI_GPU_Public_type(datatype)};
  if (file_ptr_type == ADIO_INDIVIDUAL) access.position = GPUIO_AT_POINTER;
  if (file_ptr_type == ADIO_SHARED) access.position = GPUIO_AT_SHARED_POINTER;
  return access;
}

static int ADIOI_GPU_Run(const ADIOI_GPU_File* file, const struct gpuio_access* access,
                         void* outcome, int* error_code) {
  struct gpuio_result result;
  if (!ADIOI_GPU_Core.access(file->core, access, outcome, outcome, &result)) return 0;
  *error_code = result.error;
  return 1;
}

/* Before MPICH 5 each function runs the error handler itself, but for those nonblocking ones whose
 * callers do. */
static void ADIOI_GPU_Report(ADIO_File fd, int kind, int file_ptr_type, int* error_code) {
  const int left_to_caller = (kind & ADIOI_GPU_NONBLOCKING) && file_ptr_type != ADIO_SHARED &&
                             (!(kind & ADIOI_GPU_COLLECTIVE) || (kind & ADIOI_GPU_READ));
  if (!left_to_caller) *error_code = ADIOI_GPU_Reported(fd, *error_code);
}

static int ADIOI_GPU_Fits(MPI_Count count) { return (ADIOI_GPU_Count)count == count; }

/* Whether the call will reach the table with nothing done to it, and so is left to the table. */
static int ADIOI_GPU_Reaches_table(ADIO_File fd, int kind, const struct gpuio_access* access) {
  const int forbidden =
      ADIO_SEQUENTIAL | (access->direction == GPUIO_READ ? ADIO_WRONLY : ADIO_RDONLY);
  if (fd->is_external32 || fd->atomicity || (fd->orig_access_mode & forbidden) ||
      (kind & ADIOI_GPU_SPLIT) || access->position == GPUIO_AT_SHARED_POINTER ||
      access->offset < 0 || access->count <= 0 || !ADIOI_GPU_Fits(access->count) ||
      access->type == MPI_DATATYPE_NULL) {
    return 0;
  }
  MPI_Count size = 0;
  MPI_Count bytes = 0;
  MPI_Type_size_x(access->type, &size);
  return size > 0 && !__builtin_mul_overflow(size, access->count, &bytes) &&
         (fd->etype_size == 1 || (fd->etype_size > 0 && bytes % fd->etype_size == 0));
}

/* Whether the core has seen, and declined, the call that this thread is in. */
static __thread int ADIOI_GPU_Declined;

int ADIOI_GPU_Enter(ADIO_File fd, int kind, int file_ptr_type, ADIO_Offset offset, const void* buf,
                    MPI_Count count, MPI_Datatype datatype, void* outcome, int* error_code) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  const int split = (kind & ADIOI_GPU_SPLIT) != 0;
  ADIOI_GPU_Declined = 0;
  if (file != NULL && !(split && fd->split_coll_count)) {
    const struct gpuio_access access =
        ADIOI_GPU_Access(kind, file_ptr_type, offset, buf, count, datatype);
    const int reaches_table = ADIOI_GPU_Reaches_table(fd, kind, &access);
    if (!reaches_table &&
        ADIOI_GPU_Run(file, &access, split ? &fd->split_status : outcome, error_code)) {
      if (split && *error_code == MPI_SUCCESS) fd->split_coll_count = 1;
      ADIOI_GPU_Report(fd, kind, file_ptr_type, error_code);
      return 1;
    }
    ADIOI_GPU_Declined = !reaches_table;
  }
  if (count < 0 || ADIOI_GPU_Fits(count)) return 0;
  *error_code = MPI_ERR_COUNT; /* This ROMIO's own drivers take an int. */
  ADIOI_GPU_Report(fd, kind, file_ptr_type, error_code);
  return 1;
}

int ADIOI_GPU_End_split(ADIO_File fd) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  int error =
      file == NULL ? MPI_SUCCESS : ADIOI_GPU_Core.end_split(file->core, &fd->split_status).error;
  if (error != MPI_SUCCESS) fd->split_coll_count = 0;
  ADIOI_GPU_Report(fd, ADIOI_GPU_SPLIT, ADIO_INDIVIDUAL, &error);
  return error;
}

/* Returns 1 if the core has run or started the call. */
static int ADIOI_GPU_Member(ADIO_File fd, int kind, int contiguous, int file_ptr_type,
                            ADIO_Offset offset, const void* buf, MPI_Count count,
                            MPI_Datatype datatype, void* outcome, int* error_code) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  if (file == NULL || ADIOI_GPU_Depth > 0 || ADIOI_GPU_Declined || fd->is_external32 ||
      fd->atomicity)
    return 0;
  /* The contiguous members take an offset in the file, and the others one in the view. */
  if (contiguous && fd->etype_size > 0) offset = (offset - fd->disp) / fd->etype_size;
  const struct gpuio_access access =
      ADIOI_GPU_Access(kind, file_ptr_type, offset, buf, count, datatype);
  return ADIOI_GPU_Run(file, &access, outcome, error_code);
}

#define ADIOI_GPU_MEMBERS(X)                                                              \
  ADIOI_GPU_SHAPES(X, Read, void*, ADIO_Status, ADIOI_GPU_READ)                           \
  ADIOI_GPU_SHAPES(X, Write, const void*, ADIO_Status, ADIOI_GPU_WRITE)                   \
  ADIOI_GPU_SHAPES(X, Iread, void*, ADIO_Request, ADIOI_GPU_READ | ADIOI_GPU_NONBLOCKING) \
  ADIOI_GPU_SHAPES(X, Iwrite, const void*, ADIO_Request, ADIOI_GPU_WRITE | ADIOI_GPU_NONBLOCKING)
#define ADIOI_GPU_SHAPES(X, verb, Buffer, Outcome, kind) \
  X(verb##Contig, Buffer, Outcome, kind, 1)              \
  X(verb##Strided, Buffer, Outcome, kind, 0)             \
  X(verb##StridedColl, Buffer, Outcome, (kind) | ADIOI_GPU_COLLECTIVE, 0)

#define ADIOI_GPU_DEFINE(name, Buffer, Outcome, kind, contiguous)                            \
  static void ADIOI_GPU_##name(ADIO_File fd, Buffer buf, ADIOI_GPU_Count count,              \
                               MPI_Datatype datatype, int file_ptr_type, ADIO_Offset offset, \
                               Outcome* outcome, int* error_code) {                          \
    if (ADIOI_GPU_Member(fd, kind, contiguous, file_ptr_type, offset, buf, count, datatype,  \
                         outcome, error_code))                                               \
      return;                                                                                \
    ++ADIOI_GPU_Depth;                                                                       \
    ((ADIOI_GPU_File*)fd->fns)                                                               \
        ->lower->ADIOI_xxx_##name(fd, buf, count, datatype, file_ptr_type, offset, outcome,  \
                                  error_code);                                               \
    --ADIOI_GPU_Depth;                                                                       \
  }
ADIOI_GPU_MEMBERS(ADIOI_GPU_DEFINE)

void ADIOI_GPU_Hook_transfers(ADIOI_Fns* table) {
#define ADIOI_GPU_HOOK(name, Buffer, Outcome, kind, contiguous) \
  table->ADIOI_xxx_##name = ADIOI_GPU_##name;
  ADIOI_GPU_MEMBERS(ADIOI_GPU_HOOK)
}
