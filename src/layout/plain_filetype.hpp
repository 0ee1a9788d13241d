#pragma once

#include <optional>

#include "layout/contents.hpp"

namespace gpuio {

// Names the same bytes as another filetype, if the view's displacement grows by `shift`.
struct PlainFiletype {
  OwnedType type;
  Bytes shift = 0;
};

// ROMIO flattens many valid filetypes wrongly: nested bounds, empty blocks, a lower bound other
// than zero. It then writes to the wrong places, or hangs. This rebuilds such a type from vectors
// and lists of bytes alone. Returns nothing for a type that ROMIO is known to get right.
std::optional<PlainFiletype> plain_filetype(MPI_Datatype filetype);

}  // namespace gpuio
