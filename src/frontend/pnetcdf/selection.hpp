// The file's side of an access.
#pragma once

#include <optional>

#include "frontend/common/classic.hpp"
#include "frontend/pnetcdf/call.hpp"
#include "frontend/pnetcdf/library.hpp"

namespace gpuio::pnetcdf {

using Slab = wrapper::Slab<MPI_Offset>;

struct Selection {
  nc_type type;
  int dimensions;
  MPI_Offset elements;
  std::optional<Slab> slab;  // None for varn and vard.
};

// Nothing if PnetCDF refuses these arguments, which it does before it looks at the buffer.
std::optional<Selection> select(const Call& call, const Access& access);

// Negative if there is no such variable.
int dimensions_of(int ncid, int varid);

// The count of one of a varn call's slabs. Null stands for one element.
inline const MPI_Offset* count_of(const Region& region, int slab) {
  return region.counts != nullptr ? region.counts[slab] : nullptr;
}

MPI_Offset elements_in(const MPI_Offset* count, int dimensions);

}  // namespace gpuio::pnetcdf
