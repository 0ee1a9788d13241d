// Fields that a kernel has packed, as big-endian datasets in a serial HDF5 file for each rank.
#include <hdf5.h>

#include <array>
#include <string>

#include "pattern.h"

int main(int argc, char** argv) {
  const hsize_t n = pattern_start(argc, argv);
  const std::array<hsize_t, 3> shape{n / 4, n, n};
  const size_t count = n / 4 * n * n;
  std::array<const double*, 4> fields{};
  for (const double*& field : fields) field = device_array(count);
  const hid_t space = H5Screate_simple(3, shape.data(), nullptr);

  const char* path = nullptr;
  for (int through_host = 0; pattern_next(&path, &through_host);) {
    const std::string own = path + (this_rank() == 0 ? "" : '.' + std::to_string(this_rank()));
    const hid_t file = H5Fcreate(own.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    herr_t status = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
      const hid_t dataset = H5Dcreate2(file, std::to_string(i).c_str(), H5T_IEEE_F64BE, space,
                                       H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
      if (through_host) {
        auto* host = static_cast<double*>(pinned_buffer(count * sizeof(double)));
        copy_to_host(host, fields[i], count);
        status |= H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, host);
      } else {
        status |= H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, fields[i]);
      }
      H5Dclose(dataset);
    }
    if ((status | H5Fclose(file)) < 0) MPI_Abort(MPI_COMM_WORLD, 1);
  }
}
