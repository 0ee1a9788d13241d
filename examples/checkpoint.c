/* Checkpoints a 3D field from GPU memory, restarts from the file, and checks the result.
 *
 * Each rank holds a block of the field inside a layer of ghost cells. The file holds the whole
 * field in C order, without ghosts.
 *
 *   mpiexec -n 2 gpuio-run ./checkpoint-cuda field.dat
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "device_memory.h"

enum { INNER = 96, GHOSTS = 2, OUTER = INNER + 2 * GHOSTS, CELLS = OUTER * OUTER * OUTER };

static const double kGhost = -1;

typedef struct {
  int field_size[3];
  int start[3];
  MPI_Datatype interior; /* of this rank's array */
  MPI_Datatype place;    /* of that interior in the file */
} Block;

static Block decompose(int rank, int ranks) {
  Block block;
  int grid[3] = {0, 0, 0};
  MPI_Dims_create(ranks, 3, grid);
  for (int axis = 0; axis < 3; ++axis) {
    block.field_size[axis] = grid[axis] * INNER;
    block.start[axis] = rank % grid[axis] * INNER;
    rank /= grid[axis];
  }

  const int outer[3] = {OUTER, OUTER, OUTER};
  const int inner[3] = {INNER, INNER, INNER};
  const int ghosts[3] = {GHOSTS, GHOSTS, GHOSTS};
  MPI_Type_create_subarray(3, outer, inner, ghosts, MPI_ORDER_C, MPI_DOUBLE, &block.interior);
  MPI_Type_create_subarray(3, block.field_size, inner, block.start, MPI_ORDER_C, MPI_DOUBLE,
                           &block.place);
  MPI_Type_commit(&block.interior);
  MPI_Type_commit(&block.place);
  return block;
}

/* An interior cell holds its index in the whole field. */
static double value_of(const Block* block, int cell) {
  const int local[3] = {cell / (OUTER * OUTER), cell / OUTER % OUTER, cell % OUTER};
  double index = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (local[axis] < GHOSTS || local[axis] >= GHOSTS + INNER) return kGhost;
    index = index * block->field_size[axis] + block->start[axis] + local[axis] - GHOSTS;
  }
  return index;
}

static MPI_File open_field(const char* path, int mode, const Block* block) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, path, mode, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_DOUBLE, block->place, "native", MPI_INFO_NULL);
  return file;
}

static void checkpoint(const char* path, const Block* block, const double* on_gpu) {
  MPI_File file = open_field(path, MPI_MODE_CREATE | MPI_MODE_WRONLY, block);
  MPI_File_write_all(file, on_gpu, 1, block->interior, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void restart(const char* path, const Block* block, double* on_gpu) {
  MPI_File file = open_field(path, MPI_MODE_RDONLY, block);
  MPI_File_read_all(file, on_gpu, 1, block->interior, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "Usage: %s FILE\n", argv[0]);
    return 2;
  }
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  Block block = decompose(rank, ranks);

  static double on_host[CELLS];
  device_start();
  double* on_gpu = device_allocate(sizeof on_host);
  for (int cell = 0; cell < CELLS; ++cell) on_host[cell] = value_of(&block, cell);
  device_upload(on_gpu, on_host, sizeof on_host);

  if (rank == 0) {
    printf("writing a %d x %d x %d field from GPU memory\n", block.field_size[0],
           block.field_size[1], block.field_size[2]);
    fflush(stdout);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  checkpoint(argv[1], &block, on_gpu);

  if (rank == 0) printf("erasing the field and reading it back\n");
  for (int cell = 0; cell < CELLS; ++cell) on_host[cell] = kGhost;
  device_upload(on_gpu, on_host, sizeof on_host);
  restart(argv[1], &block, on_gpu);

  long wrong = 0, all_wrong = 0;
  device_download(on_host, on_gpu, sizeof on_host);
  for (int cell = 0; cell < CELLS; ++cell) wrong += on_host[cell] != value_of(&block, cell);
  MPI_Allreduce(&wrong, &all_wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0 && all_wrong == 0) printf("verified: every cell is back, no ghost has changed\n");
  if (rank == 0 && all_wrong != 0) fprintf(stderr, "%ld cells are wrong\n", all_wrong);

  device_free(on_gpu);
  MPI_Type_free(&block.interior);
  MPI_Type_free(&block.place);
  MPI_Finalize();
  return all_wrong != 0;
}
