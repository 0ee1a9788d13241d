/* A time-stepping loop on a CUDA stream, run three times: without checkpoints, with blocking ones,
 * and with checkpoints that hide behind the steps that follow them.
 *
 *   mpicc -DUSE_CUDA time_steps.c -o time_steps -lgpuio -lcuda
 *   mpiexec -n 2 ./time_steps field.dat [MiB a rank] [sweeps a step]
 */
#include <gpuio/gpuio.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "device_memory.h"

enum { STEPS = 40, STEPS_PER_CHECKPOINT = 10 };
enum Checkpoints { OFF, BLOCKING, OVERLAPPED };

static int cells;
static int sweeps;
static CUstream stream;
static void* field;
static void* snapshot; /* The steps go on changing the field while this is written. */

/* Stands for the solver's kernels. It leaves the step's number in every cell. */
static void step(int number) {
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    DEVICE_CHECK(cuMemsetD32Async((CUdeviceptr)field, number, cells, stream));
  }
  DEVICE_CHECK(cuStreamSynchronize(stream));
}

static double run(enum Checkpoints checkpoints, MPI_File file, MPI_Offset offset) {
  MPI_Request pending = MPI_REQUEST_NULL;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int number = 0; number < STEPS; ++number) {
    step(number);
    if (number % STEPS_PER_CHECKPOINT != 0) continue;
    if (checkpoints == BLOCKING) {
      MPI_File_write_at(file, offset, field, cells, MPI_INT, MPI_STATUS_IGNORE);
    } else if (checkpoints == OVERLAPPED) {
      MPI_Wait(&pending, MPI_STATUS_IGNORE);
      DEVICE_CHECK(cuMemcpyDtoDAsync((CUdeviceptr)snapshot, (CUdeviceptr)field, cells * sizeof(int),
                                     stream));
      /* This returns at once. The write starts when the stream has made the copy. */
      MPI_File_iwrite_at(file, offset, snapshot, cells, MPI_INT, &pending);
    }
  }
  MPI_Wait(&pending, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

int main(int argc, char** argv) {
  const long mebibytes = argc > 2 ? strtol(argv[2], NULL, 10) : 256;
  sweeps = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 100;
  if (argc < 2 || argc > 4 || mebibytes < 1 || mebibytes > 4096 || sweeps < 1) {
    fprintf(stderr, "Usage: %s FILE [MiB a rank, 1 to 4096] [sweeps a step]\n", argv[0]);
    return 2;
  }
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);

  const size_t bytes = (size_t)mebibytes << 20;
  cells = (int)(bytes / sizeof(int));
  device_start();
  DEVICE_CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  field = device_allocate(bytes);
  snapshot = device_allocate(bytes);

  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  DEVICE_CHECK(gpuio_file_order_after(file, GPUIO_CUDA_STREAM, stream));
  const MPI_Offset offset = (MPI_Offset)bytes * rank;
  run(OVERLAPPED, file, offset); /* The first writes also allocate the file. */
  const double off = run(OFF, file, offset);
  const double blocking = run(BLOCKING, file, offset);
  const double overlapped = run(OVERLAPPED, file, offset);
  MPI_File_close(&file);
  if (rank == 0) {
    printf("no checkpoints          %7.3f s\n", off);
    printf("blocking checkpoints    %7.3f s  %+.1f%%\n", blocking, 100 * (blocking / off - 1));
    printf("overlapped checkpoints  %7.3f s  %+.1f%%\n", overlapped, 100 * (overlapped / off - 1));
  }

  device_free(snapshot);
  device_free(field);
  DEVICE_CHECK(cuStreamDestroy(stream));
  MPI_Finalize();
  return 0;
}
