// For programs that reach HDF5 in unusual ways: late, statically, or from Fortran.
#include <hdf5.h>

#include "mpi/harness/bytes.h"

extern "C" int round_trip(const char* path) {
  const suite::Bytes written = suite::noise(4000, 1);
  const auto from = suite::buffer_holding(written);
  const auto into = suite::buffer_holding(suite::Bytes(4000));
  suite::Bytes on_host(4000);
  const hsize_t size = 1000;
  const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t dataset = H5Dcreate2(file, "data", H5T_STD_I32BE, H5Screate_simple(1, &size, nullptr),
                                   H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Dwrite(dataset, H5T_STD_I32LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, from->data());
  H5Dread(dataset, H5T_STD_I32LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, into->data());
  H5Dread(dataset, H5T_STD_I32LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, on_host.data());
  return on_host == written && suite::contents(*into) == written ? 0 : 1;
}
