#pragma once

#include <vector>

#include "hdf5/id.hpp"

namespace gpuio::hdf5 {

using Coordinates = std::vector<hsize_t>;

// What a regular selection takes of one dimension.
struct Comb {
  hsize_t start;
  hsize_t stride;
  hsize_t count;
  hsize_t block;

  hsize_t size() const { return count * block; }
  hsize_t coordinate(hsize_t index) const { return start + index / block * stride + index % block; }
  // How many selected coordinates are less than this one.
  hsize_t below(hsize_t limit) const;
};

// A dataspace's selection. All coordinates are before H5Soffset_simple's shift.
struct Selection {
  enum class Kind { regular, irregular, points };

  Selection(const Library& library, hid_t original);
  size_t rank() const { return extent.size(); }
  bool is_one_run() const;
  Coordinates points(hsize_t first, hsize_t count) const;

  const Library& h5;
  Id space;  // A copy without the shift.
  hsize_t elements;
  Kind kind = Kind::regular;
  Coordinates extent;
  Coordinates low;
  Coordinates high;  // Included.
  std::vector<hssize_t> shift;
  std::vector<Comb> combs;  // Of a regular one.
};

hsize_t count_selected(const Library& h5, hid_t space);

}  // namespace gpuio::hdf5
