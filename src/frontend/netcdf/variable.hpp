// What netCDF says of a variable.
#pragma once

#include "frontend/common/cutting.hpp"
#include "frontend/netcdf/library.hpp"

namespace gpuio::netcdf {

// The bytes of one element in memory. Throws for a type whose elements hold pointers.
size_t bytes_of(int ncid, nc_type type);

// Also lists HDF5's numbers of the variable's filters, if given room for them.
size_t count_filters(int ncid, int varid, unsigned* filters = nullptr);

struct Variable {
  Variable(int ncid, int varid);

  bool has_unlimited() const;

  nc_type type = NC_NAT;
  std::vector<int> dimensions;
  std::vector<bool> unlimited;  // Of each.
  int format = 0;               // As NC_FORMATX_NC_HDF5.
  int quantizing = 0;           // As NC_QUANTIZE_BITGROOM.
  bool filled = true;           // What has never been written is read as the fill value.
  wrapper::Shape chunk;
  std::vector<unsigned> filters;
};

}  // namespace gpuio::netcdf
