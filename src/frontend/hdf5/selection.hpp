#pragma once

#include <vector>

#include "frontend/common/cutting.hpp"
#include "frontend/hdf5/id.hpp"

namespace gpuio::hdf5 {

using Coordinates = std::vector<hsize_t>;

// A dataspace's selection. The dataspace outlives it. Coordinates include H5Soffset_simple's shift.
struct Selection {
  enum class Kind { regular, irregular, points };

  Selection(const Library& library, hid_t dataspace);
  size_t rank() const { return extent.size(); }
  bool is_one_run() const;
  bool is_shifted() const;
  // Whether it is a box that has all of each chunk that it touches.
  bool is_whole_chunks(const wrapper::Shape& chunk) const;
  // The elements of the extent, up to the last that may be selected.
  hsize_t reach() const;
  Coordinates points(hsize_t first, hsize_t count) const;
  // Of a selection that is not empty.
  Coordinates any_element() const;
  // A copy without the shift, of any but points.
  Id unshifted() const;
  // A dataspace of the same extent, with all of it selected.
  Id blank() const;

  const Library& h5;
  hid_t space;
  hsize_t elements;
  Kind kind = Kind::regular;
  Coordinates extent;
  Coordinates low;
  Coordinates high;  // Included.
  std::vector<hssize_t> shift;
  std::vector<wrapper::Hyperslab1D> axes;  // Of a regular one.
};

// HDF5 takes 32 bytes and more for each point of a selection, so they are handled in batches.
constexpr hsize_t kPointsAtOnce = hsize_t{1} << 16;

hsize_t count_selected(const Library& h5, hid_t space);

}  // namespace gpuio::hdf5
