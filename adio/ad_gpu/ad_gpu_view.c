/* Gives ROMIO the view that the core chooses, and the application the one that it has set. */
#include "ad_gpu_private.h"

static int ADIOI_GPU_Is_own(int representation) { return representation >= GPUIO_FLOAT32; }

const char* ADIOI_GPU_Known_datarep(ADIO_File fd, const char* datarep) {
  const int own = ADIOI_GPU_Is_stacked(fd) && ADIOI_GPU_Is_own(gpuio_datarep_named(datarep));
  return own ? "native" : datarep;
}

void ADIOI_GPU_Set_view(ADIO_File fd, ADIO_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                        const char* datarep, MPI_Info info, int* error_code) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  struct gpuio_view view = {disp, etype, filetype, gpuio_datarep_named(datarep)};
  if (file != NULL) {
    view.etype = ADIOI_GPU_Public_type(etype);
    view.filetype = ADIOI_GPU_Public_type(filetype);
    ADIOI_GPU_Core.set_view(file->core, &view);
  }
  if (ADIOI_GPU_Is_own(view.representation)) {
    *error_code = ADIOI_GPU_Core.error(MPI_ERR_UNSUPPORTED_DATAREP,
                                       "this view cannot have gpuio's data representation");
  } else {
    ADIO_Set_view(fd, view.displacement, view.etype, view.filetype, info, error_code);
  }
  if (file != NULL) ADIOI_GPU_Core.view_ended(file->core, *error_code == MPI_SUCCESS);
}

void ADIOI_GPU_Get_view(ADIO_File fd, MPI_Offset* disp, MPI_Datatype* etype, MPI_Datatype* filetype,
                        char* datarep) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  if (file == NULL) return;
  struct gpuio_view view = {*disp, *etype, *filetype, fd->is_external32};
  ADIOI_GPU_Core.get_view(file->core, &view);
  *disp = view.displacement;
  *etype = view.etype;
  *filetype = view.filetype;
  ADIOI_Strncpy(datarep, gpuio_datarep_name(view.representation), MPI_MAX_DATAREP_STRING);
}

MPI_Count ADIOI_GPU_Type_extent(ADIO_File fd, MPI_Datatype type, MPI_Count extent,
                                int* error_code) {
  const ADIOI_GPU_File* file = ADIOI_GPU_File_of(fd);
  if (file != NULL && *error_code == MPI_SUCCESS) {
    const int own =
        ADIOI_GPU_Core.type_extent(file->core, ADIOI_GPU_Public_type(type), &extent).error;
    *error_code = ADIOI_GPU_Reported(fd, own);
  }
  return extent;
}
