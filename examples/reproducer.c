/* Each rank writes four bytes of GPU memory to a new file.
 *
 *   mpiexec -n 2 ./reproducer-cuda out             fails with "Bad address"; out is empty
 *   mpiexec -n 2 gpuio-run ./reproducer-cuda out   out holds "AAA\nBBB\n"
 *
 * With `collective` after the file's name, it writes with MPI_File_write_at_all.
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#include "device_memory.h"

static int failed(int code, const char* what) {
  if (code == MPI_SUCCESS) return 0;
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(code, text, &length);
  fprintf(stderr, "%s failed: %s\n", what, text);
  return 1;
}

int main(int argc, char** argv) {
  const int collective = argc == 3 && strcmp(argv[2], "collective") == 0;
  if (argc != 2 && !collective) {
    fprintf(stderr, "Usage: %s NEW_FILE [collective]\n", argv[0]);
    return 2;
  }
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  const char letter = (char)('A' + rank % 26);
  const char line[4] = {letter, letter, letter, '\n'};
  device_start();
  void* on_gpu = device_allocate(sizeof line);
  device_upload(on_gpu, line, sizeof line);

  MPI_File file;
  const int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_EXCL;
  int error = failed(MPI_File_open(MPI_COMM_WORLD, argv[1], mode, MPI_INFO_NULL, &file), "open");
  if (!error) {
    MPI_Status status;
    error = failed((collective ? MPI_File_write_at_all : MPI_File_write_at)(file, 4 * rank, on_gpu,
                                                                            4, MPI_CHAR, &status),
                   "write");
    MPI_File_close(&file);
  }
  if (!error) printf("rank %d wrote 4 bytes of GPU memory\n", rank);

  device_free(on_gpu);
  MPI_Finalize();
  return error;
}
