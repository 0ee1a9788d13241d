#pragma once

#include "pnetcdf/memory.hpp"
#include "pnetcdf/selection.hpp"

namespace gpuio::pnetcdf {

// An access to device memory, restated as `elements` of one predefined type, packed.
struct Transfer {
  Memory memory;
  MPI_Datatype element;
  MPI_Offset elements;
  // Set if PnetCDF must still apply it, to the packed elements.
  const MPI_Offset* imap;
};

Transfer transfer_of(const Access& access, const Selection& selection);

}  // namespace gpuio::pnetcdf
