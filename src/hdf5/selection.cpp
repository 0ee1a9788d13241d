#include "hdf5/selection.hpp"

#include <algorithm>

namespace gpuio::hdf5 {
namespace {

// HDF5 can merge two hyperslabs into a regular one that is not their union.
[[noreturn]] void throw_inconsistent() {
  throw std::runtime_error("HDF5 describes a union of hyperslabs inconsistently");
}

// Empty for an irregular selection.
std::vector<Comb> combs_of(const Selection& selection) {
  const size_t rank = selection.rank();
  Coordinates start(rank), stride(rank), count(rank), block(rank);
  if (selection.h5.H5Sis_regular_hyperslab(selection.space) <= 0) return {};
  checked(selection.h5.H5Sget_regular_hyperslab(selection.space, start.data(), stride.data(),
                                                count.data(), block.data()),
          "a hyperslab");
  std::vector<Comb> combs;
  hsize_t elements = 1;
  for (size_t d = 0; d < rank; ++d) {
    Comb comb{start[d], stride[d], count[d], block[d]};
    if (comb.count == 1 || comb.stride == comb.block)
      comb = {start[d], comb.size(), 1, comb.size()};
    if (comb.size() == 0 || comb.start != selection.low[d] ||
        comb.coordinate(comb.size() - 1) != selection.high[d]) {
      throw_inconsistent();
    }
    elements *= comb.size();
    combs.push_back(comb);
  }
  if (elements != selection.elements) throw_inconsistent();
  return combs;
}

}  // namespace

hsize_t Comb::below(hsize_t limit) const {
  if (limit <= start) return 0;
  const hsize_t distance = limit - start;
  return std::min(size(), distance / stride * block + std::min(distance % stride, block));
}

hsize_t count_selected(const Library& h5, hid_t space) {
  return checked(h5.H5Sget_select_npoints(space), "the size of a selection");
}

Selection::Selection(const Library& library, hid_t original)
    : h5(library),
      space(h5, h5.H5Scopy(original), "a copy of a dataspace"),
      elements(count_selected(h5, original)),
      extent(H5S_MAX_RANK) {
  extent.resize(checked(h5.H5Sget_simple_extent_dims(space, extent.data(), nullptr), "an extent"));
  if (extent.empty() || elements == 0) return;
  if (h5.H5Sselect_valid(original) <= 0)
    throw std::runtime_error("a selection is not within its dataspace's extent");

  shift.resize(rank());
  low.resize(rank());
  high.resize(rank());
  Coordinates shifted(rank());
  checked(h5.H5Sget_select_bounds(original, shifted.data(), high.data()), "a selection's bounds");
  checked(h5.H5Soffset_simple(space, shift.data()), "a selection without its offset");
  checked(h5.H5Sget_select_bounds(space, low.data(), high.data()), "a selection's bounds");
  for (size_t d = 0; d < rank(); ++d) shift[d] = static_cast<hssize_t>(shifted[d] - low[d]);

  const H5S_sel_type type = h5.H5Sget_select_type(space);
  if (type == H5S_SEL_ALL) {
    for (const hsize_t size : extent) combs.push_back({0, size, 1, size});
  } else if (type == H5S_SEL_POINTS) {
    kind = Kind::points;
  } else {
    combs = combs_of(*this);
    if (combs.empty()) kind = Kind::irregular;
  }
}

bool Selection::is_one_run() const {
  if (elements == 0) return false;
  hsize_t span = 0;
  for (size_t d = 0; d < rank(); ++d) span = span * extent[d] + high[d] - low[d];
  return kind == Kind::regular && span + 1 == elements;
}

Coordinates Selection::points(hsize_t first, hsize_t count) const {
  Coordinates list(count * rank());
  checked(h5.H5Sget_select_elem_pointlist(space, first, count, list.data()), "a list of points");
  return list;
}

}  // namespace gpuio::hdf5
