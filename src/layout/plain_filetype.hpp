#pragma once

#include <optional>

#include "layout/contents.hpp"
#include "layout/datatype.hpp"

namespace gpuio {

// Names the same bytes as another filetype, if the view's displacement grows by `shift`.
struct PlainFiletype {
  OwnedType type;
  Bytes shift = 0;
};

// ROMIO flattens many valid filetypes wrongly: nested bounds, empty blocks, a lower bound other
// than zero. It then writes to the wrong places, or hangs. That of MPICH 4.0 aborts on one
// from a large-count constructor. This is false for all of those.
bool romio_flattens(MPI_Datatype filetype);

// The same bytes, from vectors and lists of MPI_BYTE alone. Returns nothing for an empty
// filetype, or one with a negative displacement.
std::optional<PlainFiletype> plain_filetype(const Datatype& filetype);

}  // namespace gpuio
