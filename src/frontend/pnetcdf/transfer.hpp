#pragma once

#include "frontend/pnetcdf/element.hpp"
#include "frontend/pnetcdf/selection.hpp"

namespace gpuio::pnetcdf {

bool on_device(const Data& data);

// An access, restated as elements of one predefined type in the file's order.
struct Transfer {
  // Throws if the buffer does not fit the selection, which is not empty.
  Transfer(const Access& access, Selection selected);

  // Whether it is doubles that are stored as floats.
  bool narrows() const { return element == MPI_DOUBLE && selection.type == NC_FLOAT; }
  bool converts() const { return element != native_type(selection.type); }
  // Some builds of PnetCDF leave a value that is out of range alone, and so must a staged read.
  bool read_may_skip() const { return converts() && !narrows(); }

  int varid;
  Region region;
  Selection selection;
  MPI_Datatype element = MPI_DATATYPE_NULL;
  MPI_Offset width = 0;                   // Of an element.
  std::optional<wrapper::Memory> memory;  // It outlives the application's datatype.
};

}  // namespace gpuio::pnetcdf
