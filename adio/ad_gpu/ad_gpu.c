/* Stacks the driver on a file's own, and tells the core of what changes. */
#include <strings.h>

#include "ad_gpu_private.h"

__thread int ADIOI_GPU_Depth;

static ADIOI_Fns* ADIOI_GPU_Lower(ADIO_File fd) { return ((ADIOI_GPU_File*)fd->fns)->lower; }

static void ADIOI_GPU_Flush(ADIO_File fd, int* error_code) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  const int own = file == NULL ? MPI_SUCCESS : ADIOI_GPU_Core.sync(file->core).error;
  ADIOI_GPU_Lower(fd)->ADIOI_xxx_Flush(fd, error_code);
  if (*error_code == MPI_SUCCESS) *error_code = own;
}

static void ADIOI_GPU_SetInfo(ADIO_File fd, MPI_Info given, int* error_code) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  MPI_Info info =
      file == NULL ? given : ADIOI_GPU_Core.plain_hints(MPI_COMM_NULL, NULL, NULL, given);
  ADIOI_GPU_Lower(fd)->ADIOI_xxx_SetInfo(fd, info, error_code);
  int own = file == NULL ? MPI_SUCCESS : ADIOI_GPU_Core.changed(file->core, info).error;
  if (file != NULL && own == MPI_SUCCESS)
    own = ADIOI_GPU_Core.show_settings(file->core, fd->info).error;
  if (info != given) MPI_Info_free(&info);
  if (*error_code == MPI_SUCCESS) *error_code = own;
}

static void ADIOI_GPU_Resize(ADIO_File fd, ADIO_Offset size, int* error_code) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  const int own = file == NULL ? MPI_SUCCESS : ADIOI_GPU_Core.drain_from(file->core, size).error;
  ADIOI_GPU_Lower(fd)->ADIOI_xxx_Resize(fd, size, error_code);
  if (file != NULL && *error_code == MPI_SUCCESS)
    *error_code = ADIOI_GPU_Core.resized(file->core, size).error;
  if (*error_code == MPI_SUCCESS) *error_code = own;
}

static void ADIOI_GPU_Fcntl(ADIO_File fd, int flag, ADIO_Fcntl_t* request, int* error_code) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  ++ADIOI_GPU_Depth; /* Preallocation reads and writes, at offsets that are not the view's. */
  ADIOI_GPU_Lower(fd)->ADIOI_xxx_Fcntl(fd, flag, request, error_code);
  --ADIOI_GPU_Depth;
  if (file == NULL || flag != ADIO_FCNTL_GET_FSIZE || ADIOI_GPU_Depth > 0) return;
  const MPI_Offset end = ADIOI_GPU_Core.deferred_end(file->core);
  if (*error_code == MPI_SUCCESS && request->fsize < end) request->fsize = end;
}

void ADIOI_GPU_Drain(ADIO_File fd) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  if (file != NULL) ADIOI_GPU_Core.drain_from(file->core, 0);
}

/* ROMIO has turned the offset into one from the start of the view. */
static ADIO_Offset ADIOI_GPU_Seek(ADIO_File fd, ADIO_Offset offset, int whence, int* error_code) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  const ADIO_Offset byte =
      ADIOI_GPU_Lower(fd)->ADIOI_xxx_SeekIndividual(fd, offset, whence, error_code);
  if (file != NULL)
    ADIOI_GPU_Core.moved_pointer(file->core, *error_code == MPI_SUCCESS ? offset : -1);
  return byte;
}

ADIOI_GPU_File* ADIOI_GPU_File_of(ADIO_File fd) {
  if (fd->fns->ADIOI_xxx_Flush != ADIOI_GPU_Flush) return NULL;
  ADIOI_GPU_File* file = (ADIOI_GPU_File*)fd->fns;
  return file->fd == fd ? file : NULL;
}

int ADIOI_GPU_Is_stacked(ADIO_File fd) { return ADIOI_GPU_File_of(fd) != NULL; }

const char* ADIOI_GPU_Prepare_name(const char* filename) {
  if (ADIOI_GPU_Why_no_core() == NULL) ADIOI_GPU_Core.wait_for_name(filename);
  return filename != NULL && strncasecmp(filename, "gpu:", 4) == 0 ? filename + 4 : filename;
}

/* Whether all ranks of the open that this thread is in have the core. */
static __thread int ADIOI_GPU_Has_core;

MPI_Info ADIOI_GPU_Before_open(MPI_Comm comm, const char* given_name, int* mode, MPI_Info info) {
  ADIOI_GPU_Has_core = ADIOI_GPU_Load_core(comm);
  return ADIOI_GPU_Has_core ? ADIOI_GPU_Core.plain_hints(comm, given_name, mode, info) : info;
}

void ADIOI_GPU_Stack(ADIO_File fd, const char* given_name, int given_mode, MPI_Info info,
                     int* error_code) {
  if (!ADIOI_GPU_Has_core) return;
  fd->orig_access_mode = given_mode;
  ADIOI_GPU_File* file = ADIOI_Calloc(1, sizeof *file);
  file->lower = fd->fns;
  file->fd = fd;
  *error_code = ADIOI_GPU_Core
                    .open(&ADIOI_GPU_File_ops, file, fd->comm, given_name, fd->orig_access_mode,
                          info, &file->core)
                    .error;
  if (file->core == NULL) {
    ADIOI_Free(file);
    /* ROMIO takes an open that has failed to have left no descriptor. */
    int ignored = MPI_SUCCESS;
    if (*error_code != MPI_SUCCESS && fd->is_open) fd->fns->ADIOI_xxx_Close(fd, &ignored);
    return;
  }
  ADIOI_GPU_Core.show_settings(file->core, fd->info);
  file->table = *fd->fns;
  file->table.ADIOI_xxx_Flush = ADIOI_GPU_Flush;
  file->table.ADIOI_xxx_SetInfo = ADIOI_GPU_SetInfo;
  file->table.ADIOI_xxx_SeekIndividual = ADIOI_GPU_Seek;
  file->table.ADIOI_xxx_Resize = ADIOI_GPU_Resize;
  file->table.ADIOI_xxx_Fcntl = ADIOI_GPU_Fcntl;
  ADIOI_GPU_Hook_transfers(&file->table);
  fd->fns = &file->table;
}

int ADIOI_GPU_Unstack(ADIO_File fd) {
  ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  if (file == NULL) return MPI_SUCCESS;
  const int error = ADIOI_GPU_Core.close(file->core).error;
  fd->fns = file->lower;
  if (fd->shared_fp_fd != ADIO_FILE_NULL) fd->shared_fp_fd->fns = file->lower;
  ADIOI_Free(file);
  return ADIOI_GPU_Reported(fd, error);
}
