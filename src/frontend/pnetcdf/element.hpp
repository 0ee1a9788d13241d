#pragma once

#include <pnetcdf.h>

namespace gpuio::pnetcdf {

// The one predefined type that a buffer's datatype is made of.
struct Element {
  MPI_Datatype type;
  // Only duplicated and repeated, so that PnetCDF applies an imap to the buffer itself.
  bool plain;
};

bool is_predefined(MPI_Datatype type);
MPI_Offset size_of(MPI_Datatype type);

// Throws if the datatype mixes several.
Element element_of(MPI_Datatype type);

// What a buffer holds if the caller names no type.
MPI_Datatype native_type(nc_type type);

}  // namespace gpuio::pnetcdf
