#pragma once

#include <algorithm>

#include "support/address.hpp"

namespace gpuio {

struct Axis {
  Bytes count = 1;
  Bytes step = 0;         // Where the data lies: in memory, or in the file.
  Bytes packed_step = 0;  // In the packed buffer.
};

// Up to three dimensions of bytes, with their place on both sides of a copy. A box with one row
// has one slice.
struct Box {
  Bytes at = 0;
  Bytes packed = 0;
  Bytes width = 0;
  Axis rows;
  Axis slices;

  Bytes runs() const { return rows.count * slices.count; }
  Bytes size() const { return width * runs(); }

  Range bounds() const {
    const Bytes down = (rows.count - 1) * rows.step;
    const Bytes across = (slices.count - 1) * slices.step;
    return {at + std::min<Bytes>(down, 0) + std::min<Bytes>(across, 0),
            at + std::max<Bytes>(down, 0) + std::max<Bytes>(across, 0) + width};
  }

  // Calls visit(at, packed) for each row.
  template <class Visit>
  void for_each_row(Visit&& visit) const {
    for (Bytes slice = 0; slice < slices.count; ++slice) {
      const Bytes slice_at = at + slice * slices.step;
      const Bytes slice_packed = packed + slice * slices.packed_step;
      for (Bytes row = 0; row < rows.count; ++row) {
        visit(slice_at + row * rows.step, slice_packed + row * rows.packed_step);
      }
    }
  }
};

// A box of one row.
struct Piece {
  Bytes at;
  Bytes packed;
  Bytes width;
};

// The addresses that the two sides of boxes and pieces count from.
struct Bases {
  Address at;
  Address packed;
  bool packed_on_device = false;  // Only in a write.
};

}  // namespace gpuio
