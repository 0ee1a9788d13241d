#pragma once

#include "layout/plain_filetype.hpp"

namespace gpuio {

// The view that ROMIO is given in place of one that it would flatten wrongly. A process that has
// loaded no GPU driver keeps its own, and so gets exactly what the stock MPI gives.
class SubstituteView {
 public:
  void apply(MPI_Offset& displacement, MPI_Datatype etype, MPI_Datatype& filetype,
             const char* datarep);

  // Replaces the filetype, which the caller owns, by a copy of the application's.
  void undo(MPI_Offset& displacement, MPI_Datatype& filetype) const;

 private:
  std::optional<PlainFiletype> plain_;
  OwnedType original_;
};

}  // namespace gpuio
