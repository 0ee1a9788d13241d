#pragma once

#include "frontend/pnetcdf/element.hpp"
#include "frontend/pnetcdf/selection.hpp"

namespace gpuio::pnetcdf {

// Throws if the CPU cannot read the access's coordinates.
bool on_device(const Access& access, wrapper::Indices& indices);

// An access, restated as elements of one predefined type in the file's order.
struct Transfer {
  // Throws if the buffer does not fit the selection, which is not empty.
  Transfer(const Access& access, Selection selected);

  // The type that PnetCDF is given: gpuio converts only to floats.
  MPI_Datatype type(bool converted) const { return converted ? MPI_FLOAT : element; }

  int varid;
  Region region;
  Selection selection;
  MPI_Datatype element = MPI_DATATYPE_NULL;
  wrapper::Elements elements;
  std::optional<wrapper::Memory> memory;  // It outlives the application's datatype.
};

}  // namespace gpuio::pnetcdf
