/* Each rank writes the inside of its GPU array to a compressed HDF5 dataset, and reads it back.
 *
 *   mpiexec -n 2 gpuio-run ./hdf5-checkpoint-cuda out.h5
 */
#include <hdf5.h>

#include "device_memory.h"

enum { kEdge = 64, kSide = kEdge + 2 }; /* One layer of ghost cells. */

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "Usage: %s FILE\n", argv[0]);
    return 2;
  }
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  static double field[kSide][kSide], restored[kSide][kSide];
  for (int y = 0; y < kEdge; ++y) {
    for (int x = 0; x < kEdge; ++x) field[y + 1][x + 1] = (rank * kEdge + y) * kEdge + x;
  }
  device_start();
  void* on_gpu = device_allocate(sizeof field);
  device_upload(on_gpu, field, sizeof field);

  const hsize_t inside[2] = {kEdge, kEdge};
  const hid_t memory = H5Screate_simple(2, (hsize_t[]){kSide, kSide}, NULL);
  const hid_t part = H5Screate_simple(2, (hsize_t[]){ranks * kEdge, kEdge}, NULL);
  H5Sselect_hyperslab(memory, H5S_SELECT_SET, (hsize_t[]){1, 1}, NULL, inside, NULL);
  H5Sselect_hyperslab(part, H5S_SELECT_SET, (hsize_t[]){rank * kEdge, 0}, NULL, inside, NULL);

  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  const hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
  const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  H5Pset_chunk(layout, 2, inside);
  H5Pset_deflate(layout, 1);
  H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
  const hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access);
  const hid_t set =
      H5Dcreate2(file, "field", H5T_IEEE_F64LE, part, H5P_DEFAULT, layout, H5P_DEFAULT);

  int failed = H5Dwrite(set, H5T_NATIVE_DOUBLE, memory, part, transfer, on_gpu) < 0;
  device_upload(on_gpu, restored, sizeof restored);
  failed |= H5Dread(set, H5T_NATIVE_DOUBLE, memory, part, transfer, on_gpu) < 0;
  device_download(restored, on_gpu, sizeof restored);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) failed |= restored[y][x] != field[y][x];
  }
  printf("rank %d: %s\n", rank, failed ? "FAILED" : "verified");

  H5Dclose(set);
  H5Fclose(file);
  H5close(); /* Frees the dataspaces and property lists. */
  device_free(on_gpu);
  MPI_Finalize();
  return failed;
}
