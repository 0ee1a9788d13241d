// Mesh blocks in allocations of their own, in one collective dataset of deflated floats.
#include <hdf5.h>

#include <algorithm>
#include <array>

#include "pattern.h"

int main(int argc, char** argv) {
  constexpr hsize_t kBlocks = 27;  // Of each rank.
  const hsize_t n = pattern_start(argc, argv) / 3;
  const size_t values = n * n * n;
  std::array<const double*, kBlocks> blocks{};
  for (const double*& block : blocks) block = device_array(values);

  const std::array<hsize_t, 4> whole{kBlocks * all_ranks(), n, n, n};
  const std::array<hsize_t, 4> chunk{1, n, n, n};
  const hid_t space = H5Screate_simple(4, whole.data(), nullptr);
  const hid_t parallel = H5Pcreate(H5P_FILE_ACCESS);
  const hid_t deflated = H5Pcreate(H5P_DATASET_CREATE);
  const hid_t collective = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_fapl_mpio(parallel, MPI_COMM_WORLD, MPI_INFO_NULL);
  H5Pset_chunk(deflated, 4, chunk.data());
  H5Pset_deflate(deflated, 1);
  H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE);

  const char* path = nullptr;
  for (int through_host = 0; pattern_next(&path, &through_host);) {
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, parallel);
    const hid_t dataset =
        H5Dcreate2(file, "density", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, deflated, H5P_DEFAULT);
    const auto write_blocks = [&](hsize_t first, hsize_t count, hid_t type, const void* data) {
      const std::array<hsize_t, 4> corner{kBlocks * this_rank() + first, 0, 0, 0};
      const std::array<hsize_t, 4> shape{count, n, n, n};
      const hid_t memory = H5Screate_simple(4, shape.data(), nullptr);
      H5Sselect_hyperslab(space, H5S_SELECT_SET, corner.data(), nullptr, shape.data(), nullptr);
      if (H5Dwrite(dataset, type, memory, space, collective, data) < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
      H5Sclose(memory);
    };
    if (through_host) {
      auto* host =
          static_cast<double*>(pinned_buffer(values * (sizeof(double) + kBlocks * sizeof(float))));
      auto* floats = reinterpret_cast<float*>(host + values);
      for (size_t i = 0; i < kBlocks; ++i) {
        copy_to_host(host, blocks[i], values);
        std::copy_n(host, values, floats + i * values);
      }
      write_blocks(0, kBlocks, H5T_NATIVE_FLOAT, floats);
    } else {
      for (size_t i = 0; i < kBlocks; ++i) write_blocks(i, 1, H5T_NATIVE_DOUBLE, blocks[i]);
    }
    if ((H5Dclose(dataset) | H5Fclose(file)) < 0) MPI_Abort(MPI_COMM_WORLD, 1);
  }
}
