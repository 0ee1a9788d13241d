#pragma once

#include <mpi.h>

#include "layout/layout.hpp"
#include "layout/signature.hpp"

namespace gpuio {

// All that gpuio needs of an MPI datatype. It outlives the handle.
struct Datatype {
  Layout layout;
  Range extent;  // The lower and the upper bound.
  Signature signature;

  Layout times(Bytes count) const { return layout.repeated(count, extent.size()); }
};

// In a file, the others change the size of some scalars and the strides counted in them. A native
// type's signature is that for external32. The values are those of `gpuio_representation`.
enum class Representation { native, external32, float32, float32_be };

constexpr bool is_float32(Representation representation) {
  return representation == Representation::float32 || representation == Representation::float32_be;
}

// Deeper types are refused.
constexpr int kMaxNesting = 1000;

Datatype decode(MPI_Datatype type, Representation representation);

// Whether it is a predefined type without gaps. That is quick for the last that this thread used.
bool is_gapless(MPI_Datatype type);

// In the native representation, decoding each handle once.
Datatype memory_type(MPI_Datatype type);

// For a file in this representation, decoding each handle once.
Signature signature_in(MPI_Datatype type, Representation representation);

}  // namespace gpuio
