/* The lower driver as the core's storage. ROMIO's lock is held, so nothing here calls MPI_File_*.
 */
#include "ad_gpu_private.h"

static ADIO_File ADIOI_GPU_Fd(void* file) { return ((ADIOI_GPU_File*)file)->fd; }

static MPI_File ADIOI_GPU_Op_application_handle(void* file) { return (MPI_File)ADIOI_GPU_Fd(file); }

static int ADIOI_GPU_Op_descriptor(void* file) {
  return ADIOI_GPU_Fd(file)->is_open ? (int)ADIOI_GPU_Fd(file)->fd_sys : -1;
}

/* Ranks that are not aggregators may have put off opening the file. */
static int ADIOI_GPU_Ensure_open(ADIO_File fd) {
  int error = MPI_SUCCESS;
  if (!fd->is_open) ADIO_ImmediateOpen(fd, &error);
  return error;
}

static int ADIOI_GPU_Copy_type(MPI_Datatype type, MPI_Datatype* copy) {
  MPI_Count integers = 0;
  MPI_Count addresses = 0;
  MPI_Count counts = 0;
  MPI_Count types = 0;
  int combiner = MPI_COMBINER_NAMED;
  PMPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &combiner);
  *copy = ADIOI_GPU_Public_type(type);
  return combiner == MPI_COMBINER_NAMED ? MPI_SUCCESS : PMPI_Type_dup(type, copy);
}

static int ADIOI_GPU_Op_get_view(void* file, struct gpuio_view* view) {
  ADIO_File fd = ADIOI_GPU_Fd(file);
  view->displacement = fd->disp;
  view->representation = fd->is_external32 ? GPUIO_EXTERNAL32 : GPUIO_NATIVE;
  const int error = ADIOI_GPU_Copy_type(fd->etype, &view->etype);
  return error != MPI_SUCCESS ? error : ADIOI_GPU_Copy_type(fd->filetype, &view->filetype);
}

static int ADIOI_GPU_Op_get_info(void* file, MPI_Info* info) {
  return PMPI_Info_dup(ADIOI_GPU_Fd(file)->info, info);
}

static int ADIOI_GPU_Op_claim_shared(void* file, MPI_Offset etypes, MPI_Offset* offset) {
  ADIO_File fd = ADIOI_GPU_Fd(file);
  if (!ADIO_Feature(fd, ADIO_SHARED_FP)) {
    return ADIOI_GPU_Core.error(MPI_ERR_UNSUPPORTED_OPERATION,
                                "this file system has no shared file pointer");
  }
  int error = ADIOI_GPU_Ensure_open(fd);
  if (error == MPI_SUCCESS) ADIO_Get_shared_fp(fd, etypes, offset, &error);
  return error;
}

static int ADIOI_GPU_Op_get(void* file, enum gpuio_quantity quantity, MPI_Offset* value) {
  ADIO_File fd = ADIOI_GPU_Fd(file);
  if (quantity == GPUIO_SHARED_POINTER) return ADIOI_GPU_Op_claim_shared(file, 0, value);
  if (quantity == GPUIO_POINTER) ADIOI_Get_position(fd, value);
  if (quantity == GPUIO_ATOMICITY) *value = fd->atomicity;
  if (quantity != GPUIO_SIZE) return MPI_SUCCESS;
  ADIO_Fcntl_t answer = {0};
  int error = ADIOI_GPU_Ensure_open(fd);
  if (error == MPI_SUCCESS)
    ((ADIOI_GPU_File*)file)->lower->ADIOI_xxx_Fcntl(fd, ADIO_FCNTL_GET_FSIZE, &answer, &error);
  *value = answer.fsize;
  return error;
}

static int ADIOI_GPU_Op_get_byte_offset(void* file, MPI_Offset offset, MPI_Offset* byte) {
  ADIOI_Get_byte_offset(ADIOI_GPU_Fd(file), offset, byte);
  return MPI_SUCCESS;
}

static int ADIOI_GPU_Op_seek(void* file, MPI_Offset offset) {
  ADIO_File fd = ADIOI_GPU_Fd(file);
  int error = MPI_SUCCESS;
  ADIO_SeekIndividual(fd, offset, ADIO_SEEK_SET, &error);
  return error;
}

/* The core asks for blocking calls at explicit offsets. */
static int ADIOI_GPU_Op_transfer(void* handle, const struct gpuio_access* access,
                                 MPI_Status* status) {
  const ADIOI_GPU_File* file = handle;
  ADIO_File fd = file->fd;
  int error = access->collective ? MPI_SUCCESS : ADIOI_GPU_Ensure_open(fd);
  if (error != MPI_SUCCESS) return error;
  int contiguous = 0;
  ADIOI_Datatype_iscontig(fd->filetype, &contiguous);

#define ADIOI_GPU_CALL(write, read, offset, outcome)                                             \
  if (access->direction == GPUIO_WRITE) {                                                        \
    file->lower->ADIOI_xxx_##write(fd, access->buffer, (ADIOI_GPU_Count)access->count,           \
                                   access->type, ADIO_EXPLICIT_OFFSET, offset, outcome, &error); \
  } else {                                                                                       \
    file->lower->ADIOI_xxx_##read(fd, (void*)access->buffer, (ADIOI_GPU_Count)access->count,     \
                                  access->type, ADIO_EXPLICIT_OFFSET, offset, outcome, &error);  \
  }
  ++ADIOI_GPU_Depth;
  if (access->collective) {
    ADIOI_GPU_CALL(WriteStridedColl, ReadStridedColl, access->offset, status)
  } else if (contiguous) {
    ADIOI_GPU_CALL(WriteContig, ReadContig, fd->disp + fd->etype_size * access->offset, status)
  } else {
    ADIOI_GPU_CALL(WriteStrided, ReadStrided, access->offset, status)
  }
  --ADIOI_GPU_Depth;
#undef ADIOI_GPU_CALL
  return error;
}

static int ADIOI_GPU_Op_aggregate_writes(void* file, int always) {
  ADIOI_GPU_Fd(file)->hints->cb_write = always ? ADIOI_HINT_ENABLE : ADIOI_HINT_AUTO;
  return MPI_SUCCESS;
}

static int ADIOI_GPU_Op_report(void* file, int error) {
  return MPIO_Err_return_file(ADIOI_GPU_Fd(file), error);
}

const struct gpuio_file_ops ADIOI_GPU_File_ops = {
    .reports_errors = 0,
    .application_handle = ADIOI_GPU_Op_application_handle,
    .descriptor = ADIOI_GPU_Op_descriptor,
    .get_view = ADIOI_GPU_Op_get_view,
    .get_info = ADIOI_GPU_Op_get_info,
    .get = ADIOI_GPU_Op_get,
    .get_byte_offset = ADIOI_GPU_Op_get_byte_offset,
    .seek = ADIOI_GPU_Op_seek,
    .transfer = ADIOI_GPU_Op_transfer,
    .aggregate_writes = ADIOI_GPU_Op_aggregate_writes,
    .report = ADIOI_GPU_Op_report,
    .claim_shared = ADIOI_GPU_Op_claim_shared,
};
