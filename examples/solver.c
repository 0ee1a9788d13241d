/* A solver that checkpoints as most do: it opens a new file, writes with a blocking call and
 * closes. It knows nothing of gpuio, and prints how long each checkpoint held it up. Compare:
 *
 *   mpiexec -n 2 gpuio-run ./solver-cuda PREFIX [MiB a rank] [ms between checkpoints]
 *   mpiexec -n 2 env GPUIO_WAIT_AT_CLOSE=false gpuio-run --write-behind 16M ./solver-cuda PREFIX
 *
 * Compile with -DUSE_HDF5 to write HDF5 files in place of plain ones.
 */
#include <mpi.h>
#include <unistd.h>
#ifdef USE_HDF5
#include <hdf5.h>
#endif

#include "device_memory.h"

enum { CHECKPOINTS = 6 };

static int rank;
static int ranks;
static int cells;

/* Stands for the kernels between two checkpoints, during which the CPU only waits. It leaves the
 * step's number in every cell. */
static void advance(void* field, int* values, int step, double seconds) {
  const double end = MPI_Wtime() + seconds;
  for (int cell = 0; cell < cells; ++cell) values[cell] = step;
  device_upload(field, values, cells * sizeof(int));
  while (MPI_Wtime() < end) usleep(200);
}

#ifdef USE_HDF5
static void checkpoint(const char* name, const void* field) {
  const hsize_t own = cells, all = own * ranks, first = own * rank;
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
  const hid_t memory = H5Screate_simple(1, &own, NULL);
  const hid_t part = H5Screate_simple(1, &all, NULL);
  H5Sselect_hyperslab(part, H5S_SELECT_SET, &first, NULL, &own, NULL);

  const hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  const hid_t set =
      H5Dcreate2(file, "field", H5T_NATIVE_INT, part, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  if (H5Dwrite(set, H5T_NATIVE_INT, memory, part, transfer, field) < 0 || H5Dclose(set) < 0 ||
      H5Fclose(file) < 0) {
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  H5Sclose(part);
  H5Sclose(memory);
  H5Pclose(transfer);
  H5Pclose(access);
}
#else
static void checkpoint(const char* name, const void* field) {
  const MPI_Offset offset = (MPI_Offset)sizeof(int) * cells * rank;
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, offset, field, cells, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}
#endif

int main(int argc, char** argv) {
  const long mebibytes = argc > 2 ? strtol(argv[2], NULL, 10) : 16;
  const double interval = (argc > 3 ? strtod(argv[3], NULL) : 300) / 1000;
  if (argc < 2 || argc > 4 || mebibytes < 1 || mebibytes > 4096 || !(interval > 0)) {
    fprintf(stderr, "Usage: %s PREFIX [MiB a rank, 1 to 4096] [ms between checkpoints]\n", argv[0]);
    return 2;
  }
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);

  const size_t bytes = (size_t)mebibytes << 20;
  cells = (int)(bytes / sizeof(int));
  int* values = malloc(bytes);
  if (values == NULL) {
    perror("malloc");
    return 1;
  }
  device_start();
  void* field = device_allocate(bytes);

  double stalled = 0;
  for (int step = 1; step <= CHECKPOINTS; ++step) {
    advance(field, values, step, interval);
    char name[4096];
    snprintf(name, sizeof name, "%s.%d", argv[1], step);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    checkpoint(name, field);
    MPI_Barrier(MPI_COMM_WORLD);
    const double stall = MPI_Wtime() - start;
    if (step > 1) stalled += stall; /* The first also sets up buffers. */
    if (rank == 0) printf("checkpoint %d  %8.1f ms\n", step, 1000 * stall);
  }
  if (rank == 0)
    printf("2 to %d add    %8.1f %%\n", CHECKPOINTS,
           100 * stalled / ((CHECKPOINTS - 1) * interval));

  device_free(field);
  free(values);
  MPI_Finalize();
  return 0;
}
