#pragma once

#include <atomic>

#include "layout/plain_filetype.hpp"
#include "store/file_ops.h"

namespace gpuio {

// The view that ROMIO is given in place of one that it would get wrong: a type that it cannot
// flatten, or one whose scalars shrink under external32, which it places by their native sizes.
// A process that has loaded no GPU driver keeps its view, and gets exactly what stock MPI gives.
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
  static bool any_shrinks() { return any_shrinks_; }  // Of all the files so far.

 private:
  void replace(gpuio_view& view, std::optional<PlainFiletype> filetype, Bytes etype_size);
  void take_over(gpuio_view& view, Representation own);

  inline static std::atomic<bool> any_shrinks_{false};
  bool shrinks_ = false;
  std::optional<Representation> own_;
  std::optional<PlainFiletype> filetype_;
  std::optional<PlainFiletype> etype_;
  OwnedType original_filetype_;
  OwnedType original_etype_;
};

}  // namespace gpuio
