/* Succeeds if gpuio's own interface is there, and refuses a null context. */
#include <gpuio/gpuio.h>
#include <stddef.h>

int main(void) {
  int error_class = MPI_SUCCESS;
  MPI_Init(NULL, NULL);
  MPI_Error_class(gpuio_add_ze_context(NULL), &error_class);
  MPI_Finalize();
  return error_class == MPI_ERR_ARG ? 0 : 1;
}
