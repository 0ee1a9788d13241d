#pragma once

#include "layout/datatype.hpp"
#include "store/mpi_file.hpp"

namespace gpuio {

struct View {
  // A sequential file has no offsets to check the MPI's idea of the view by. The MPI takes a view
  // in gpuio's `own` representation for a native one.
  static View of(const MpiFile& file, bool sequential, std::optional<Representation> own);

  // Where the first `size` bytes of the view lie in the file. May cover more.
  Layout places(Bytes size) const;
  bool converts() const { return representation != Representation::native; }
  bool contiguous() const {
    return filetype.layout.contiguous() && filetype.layout.origin() == 0 &&
           filetype.layout.size() == filetype.extent.size();
  }

  Bytes displacement = 0;
  Bytes etype_size = 1;  // In the file.
  bool etype_has_holes = false;
  Datatype filetype;
  Representation representation = Representation::native;

  // Whether the MPI's count for an independent read is sure to stop at the end of the file.
  bool exact_counts = false;

  // Whether the MPI puts this view's bytes somewhere else than the standard does. ROMIO flattens
  // some filetypes wrongly, and uses native sizes under external32.
  bool misplaced = false;
};

}  // namespace gpuio
