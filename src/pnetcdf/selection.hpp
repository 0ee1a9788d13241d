// The file's side of an access.
#pragma once

#include <pnetcdf.h>

#include <optional>
#include <vector>

#include "pnetcdf/call.hpp"

namespace gpuio::pnetcdf {

// The arguments of a vars call. A scalar has one dimension here, which PnetCDF ignores.
struct Slab {
  std::vector<MPI_Offset> start, count, stride;

  MPI_Offset elements() const;
};

struct Selection {
  nc_type type;
  bool scalar;
  MPI_Offset elements;
  Slab slab;  // Empty for varn and vard.
};

// Nothing if PnetCDF refuses these arguments, which it does before it looks at the buffer.
std::optional<Selection> select(const Call& call, const Access& access);

// Negative if there is no such variable.
int dimensions_of(int ncid, int varid);

MPI_Offset product(MPI_Offset a, MPI_Offset b);

}  // namespace gpuio::pnetcdf
