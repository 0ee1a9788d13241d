/* The hooks that adio/graft puts into ROMIO's MPI layer. Each does nothing on a file that the
 * driver is not stacked on. */
#ifndef AD_GPU_H_INCLUDED
#define AD_GPU_H_INCLUDED

#include "adio.h"

/* Before an open or a delete. Waits for deferred writes to the file on this node, and returns the
 * name without its "gpu:" prefix. */
const char* ADIOI_GPU_Prepare_name(const char* filename);

/* Collective. Returns the hints to open with, which the caller frees unless they are `info`. */
MPI_Info ADIOI_GPU_Before_open(MPI_Comm comm, const char* given_name, int* mode, MPI_Info info);

/* Collective. `given_name` is the application's, with its prefixes. */
void ADIOI_GPU_Stack(ADIO_File fd, const char* given_name, int given_mode, MPI_Info info,
                     int* error_code);
/* Returns the error of a nonblocking transfer that no wait has returned. */
int ADIOI_GPU_Unstack(ADIO_File fd);
int ADIOI_GPU_Is_stacked(ADIO_File fd);

/* Collective, before a call that needs all deferred writes to be in the file. */
void ADIOI_GPU_Drain(ADIO_File fd);

/* The name that ROMIO is to check: "native" in place of one of gpuio's own. */
const char* ADIOI_GPU_Known_datarep(ADIO_File fd, const char* datarep);

/* In place of ADIO_Set_view, with the application's name for the representation. */
void ADIOI_GPU_Set_view(ADIO_File fd, ADIO_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                        const char* datarep, MPI_Info info, int* error_code);

/* After the rest of MPI_File_get_view, and of MPI_File_get_type_extent. */
void ADIOI_GPU_Get_view(ADIO_File fd, MPI_Offset* disp, MPI_Datatype* etype, MPI_Datatype* filetype,
                        char* datarep);
MPI_Count ADIOI_GPU_Type_extent(ADIO_File fd, MPI_Datatype type, MPI_Count extent, int* error_code);

enum {
  ADIOI_GPU_WRITE = 0,
  ADIOI_GPU_READ = 1,
  ADIOI_GPU_COLLECTIVE = 2,
  ADIOI_GPU_SPLIT = 4,
  ADIOI_GPU_NONBLOCKING = 8
};

/* At the start of a data-access call. Some calls would be spoilt before they reached the function
 * table: ROMIO converts external32 on the CPU, moves the shared pointer, takes atomic mode's lock,
 * or returns early. Returns 1 if it has run such a call. `outcome` is the status or the request. */
int ADIOI_GPU_Enter(ADIO_File fd, int kind, int file_ptr_type, ADIO_Offset offset, const void* buf,
                    MPI_Count count, MPI_Datatype datatype, void* outcome, int* error_code);

/* At the start of a split collective's end: waits for what has gone on since its begin. */
int ADIOI_GPU_End_split(ADIO_File fd);

/* These three are for the rest of MPICH. The failure of a request of the driver's that this
 * thread's test or wait has just met, and that the file's error handler has had; or MPI_SUCCESS. */
int ADIOI_GPU_Request_failure(int forget);
/* The level of threads to start MPI with. */
int ADIOI_GPU_Thread_level(int asked);
/* Waits, for a bounded time, for closed files that are still being written. */
void ADIOI_GPU_Before_abort(void);
/* Ends the work of the core's threads, while the MPI still has its locks. */
void ADIOI_GPU_Before_finalize(void);

#endif
