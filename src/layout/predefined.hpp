#pragma once

#include "layout/contents.hpp"
#include "layout/datatype.hpp"

namespace gpuio {

// A named datatype, or one from MPI_Type_create_f90_*.
Datatype decode_predefined(MPI_Datatype type, const Contents& contents,
                           Representation representation);

}  // namespace gpuio
