#pragma once

#include "layout/plain_filetype.hpp"
#include "store/file_ops.h"

namespace gpuio {

// The view that ROMIO is given in place of one that it would get wrong: a type that it cannot
// flatten, or one whose scalars shrink under external32, which it places by their native sizes.
// A process that has loaded no GPU driver keeps its external32 view, and so the MPI's sizes.
// A view in one of gpuio's own representations is replaced for every MPI, by a native one that has
// the sizes in the file.
class SubstituteView {
 public:
  void apply(gpuio_view& view);

  // Replaces the types, which the caller owns, by copies of the application's.
  void undo(gpuio_view& view) const;

  // The view's, if the MPI does not know it.
  std::optional<Representation> own_representation() const { return own_; }

  // Whether the etype has been replaced by a smaller one. The MPI then cannot convert even host
  // buffers.
  bool shrinks() const { return shrinks_; }

  // Whether host buffers in this representation are the MPI's to convert.
  bool mpi_converts() const { return mpi_converts_ && !shrinks_; }
  // Whether they may be, on some rank. All ranks give the same answer.
  bool may_be_mpis() const { return mpi_converts_; }
  // Whether the filetype is a predefined one without gaps.
  bool plain() const { return plain_; }
  // The representation whose sizes the file has, if the MPI would give others.
  std::optional<Representation> stored_as() const { return own_ ? own_ : stored_as_; }

 private:
  void substitute(gpuio_view& view);
  void replace(gpuio_view& view, std::optional<PlainFiletype> filetype, Bytes etype_size);
  void take_over(gpuio_view& view, Representation own);

  bool mpi_converts_ = false;
  bool plain_ = true;
  std::optional<Representation> stored_as_;
  bool shrinks_ = false;
  std::optional<Representation> own_;
  std::optional<PlainFiletype> filetype_;
  std::optional<PlainFiletype> etype_;
  OwnedType original_filetype_;
  OwnedType original_etype_;
};

}  // namespace gpuio
