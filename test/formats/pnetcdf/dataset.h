// A scratch netCDF file, and arrays in either kind of memory.
#ifndef GPUIO_TEST_PNETCDF_DATASET_H_
#define GPUIO_TEST_PNETCDF_DATASET_H_

#include <pnetcdf.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "formats/wrapper/checks.h"
#include "mpi/harness/file.h"

#define EXPECT_NC(call) EXPECT_EQ(call, NC_NOERR)

namespace suite {

// Whether the library is release 1.`minor` or a later one.
inline bool pnetcdf_is_at_least(int minor) { return std::atoi(ncmpi_inq_libvers() + 2) >= minor; }

using Offsets = std::vector<MPI_Offset>;

// Created in define mode, on every rank.
class Dataset {
 public:
  explicit Dataset(MPI_Info hints = MPI_INFO_NULL) {
    EXPECT_NC(ncmpi_create(MPI_COMM_WORLD, scratch_.path().c_str(), NC_CLOBBER | NC_64BIT_DATA,
                           hints, &id_));
  }
  ~Dataset() { EXPECT_NC(close()); }
  operator int() const { return id_; }
  const std::string& path() const { return scratch_.path(); }

  int define(nc_type type, const Offsets& shape) {
    std::vector<int> dimensions;
    for (const MPI_Offset length : shape)
      EXPECT_NC(ncmpi_def_dim(id_, name().c_str(), length, &dimensions.emplace_back()));
    int variable = -1;
    EXPECT_NC(ncmpi_def_var(id_, name().c_str(), type, static_cast<int>(shape.size()),
                            dimensions.data(), &variable));
    return variable;
  }

  int close() { return id_ < 0 ? NC_NOERR : ncmpi_close(std::exchange(id_, -1)); }

  // Closes it, and reads it without MPI.
  Bytes bytes() {
    EXPECT_NC(close());
    barrier();
    return scratch_.contents();
  }

 private:
  std::string name() { return "n" + std::to_string(names_++); }

  Scratch scratch_;
  int id_ = -1;
  int names_ = 0;
};

// `write` is given a new file and a kind of memory.
template <class Write>
void expect_same_file(Write write) {
  Dataset from_host;
  write(from_host, Memory::kHost);
  Dataset from_device;
  write(from_device, Memory::kDevice);
  const Bytes expected = from_host.bytes();
  EXPECT_BYTES(from_device.bytes(), expected);
}

}  // namespace suite

#endif  // GPUIO_TEST_PNETCDF_DATASET_H_
