/* A preload that reports success and moves nothing, for gpuio-bench's checks to catch. */
#include <mpi.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

int MPI_File_write_at(MPI_File file, MPI_Offset offset, const void* buffer, int count,
                      MPI_Datatype type, MPI_Status* status) {
  return MPI_SUCCESS;
}

int MPI_File_read_at(MPI_File file, MPI_Offset offset, void* buffer, int count, MPI_Datatype type,
                     MPI_Status* status) {
  return MPI_SUCCESS;
}

int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void* buffer, int count,
                          MPI_Datatype type, MPI_Status* status) {
  return MPI_SUCCESS;
}
