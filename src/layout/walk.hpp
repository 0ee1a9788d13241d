// Visits a packed range of a layout. Seeking costs the depth of the tree, not the runs skipped.
// The packed offsets given to the visitor count from the start of the range.
#pragma once

#include "layout/layout.hpp"
#include "support/box.hpp"
#include "support/function_ref.hpp"

namespace gpuio {

// In as few boxes as possible, in no particular order: each field of an array of structs is one.
void for_each_box(const Layout& layout, Range packed, FunctionRef<void(const Box&)> visit);

// Run by run, in packed order.
void for_each_piece(const Layout& layout, Range packed, FunctionRef<void(const Piece&)> visit);

// The length of the longest start of the range that lies wholly below `limit`.
Bytes packed_below(const Layout& layout, Range packed, Bytes limit);

// From the range's lowest byte to one past its highest.
Range bounds_of(const Layout& layout, Range packed);

}  // namespace gpuio
