#include "frontend/hdf5/selection.hpp"

#include <algorithm>

namespace gpuio::hdf5 {
namespace {

using wrapper::Hyperslab1D;

// HDF5 can merge two hyperslabs into a regular one that is not their union.
[[noreturn]] void throw_inconsistent() {
  throw std::runtime_error("HDF5 describes a union of hyperslabs inconsistently");
}

// Empty for an irregular selection.
std::vector<Hyperslab1D> axes_of(const Selection& selection, hid_t unshifted) {
  const size_t rank = selection.rank();
  Coordinates start(rank), stride(rank), count(rank), block(rank);
  if (selection.h5.H5Sis_regular_hyperslab(unshifted) <= 0) return {};
  checked(selection.h5.H5Sget_regular_hyperslab(unshifted, start.data(), stride.data(),
                                                count.data(), block.data()),
          "a hyperslab");
  std::vector<Hyperslab1D> axes;
  hsize_t elements = 1;
  for (size_t d = 0; d < rank; ++d) {
    Hyperslab1D axis{start[d] + selection.shift[d], stride[d], count[d], block[d]};
    if (axis.count == 1 || axis.stride == axis.block)
      axis = {axis.start, axis.size(), 1, axis.size()};
    if (axis.size() == 0 || axis.start != selection.low[d] ||
        axis.coordinate(axis.size() - 1) != selection.high[d]) {
      throw_inconsistent();
    }
    elements *= axis.size();
    axes.push_back(axis);
  }
  if (elements != selection.elements) throw_inconsistent();
  return axes;
}

// Copying the dataspace, to take its shift away, would copy every point.
Coordinates lowest_listed(const Selection& selection) {
  Coordinates lowest(selection.rank(), ~hsize_t{0});
  for (hsize_t first = 0; first < selection.elements; first += kPointsAtOnce) {
    const Coordinates list =
        selection.points(first, std::min(kPointsAtOnce, selection.elements - first));
    for (size_t i = 0; i < list.size(); ++i)
      lowest[i % lowest.size()] = std::min(lowest[i % lowest.size()], list[i]);
  }
  return lowest;
}

}  // namespace

hsize_t count_selected(const Library& h5, hid_t space) {
  return checked(h5.H5Sget_select_npoints(space), "the size of a selection");
}

Selection::Selection(const Library& library, hid_t dataspace)
    : h5(library), space(dataspace), elements(count_selected(h5, space)), extent(H5S_MAX_RANK) {
  extent.resize(checked(h5.H5Sget_simple_extent_dims(space, extent.data(), nullptr), "an extent"));
  if (extent.empty() || elements == 0) return;
  if (h5.H5Sselect_valid(space) <= 0)
    throw std::runtime_error("a selection is not within its dataspace's extent");

  shift.resize(rank());
  low.resize(rank());
  high.resize(rank());
  checked(h5.H5Sget_select_bounds(space, low.data(), high.data()), "a selection's bounds");
  const auto shift_from = [&](const Coordinates& lowest) {
    for (size_t d = 0; d < rank(); ++d) shift[d] = static_cast<hssize_t>(low[d] - lowest[d]);
  };
  const H5S_sel_type type = h5.H5Sget_select_type(space);
  if (type == H5S_SEL_ALL) {
    for (const hsize_t size : extent) axes.push_back({0, size, 1, size});
  } else if (type == H5S_SEL_POINTS) {
    kind = Kind::points;
    shift_from(lowest_listed(*this));
  } else {
    const Id copy = unshifted();
    Coordinates lowest(rank()), highest(rank());
    checked(h5.H5Sget_select_bounds(copy, lowest.data(), highest.data()), "a selection's bounds");
    shift_from(lowest);
    axes = axes_of(*this, copy);
    if (axes.empty()) kind = Kind::irregular;
  }
}

bool Selection::is_one_run() const {
  if (elements == 0) return false;
  hsize_t span = 0;
  for (size_t d = 0; d < rank(); ++d) span = span * extent[d] + high[d] - low[d];
  return kind == Kind::regular && span + 1 == elements;
}

bool Selection::is_shifted() const {
  return std::any_of(shift.begin(), shift.end(), [](hssize_t by) { return by != 0; });
}

bool Selection::is_whole_chunks(const wrapper::Shape& chunk) const {
  if (kind != Kind::regular || chunk.size() != axes.size()) return false;
  for (size_t d = 0; d < axes.size(); ++d) {
    const hsize_t end = high[d] + 1;
    if (axes[d].count > 1 || low[d] % chunk[d] != 0 || (end % chunk[d] != 0 && end != extent[d]))
      return false;
  }
  return true;
}

hsize_t Selection::reach() const {
  hsize_t last = 0;
  for (size_t d = 0; d < high.size(); ++d) last = last * extent[d] + high[d];
  return elements == 0 ? 0 : last + 1;
}

Coordinates Selection::points(hsize_t first, hsize_t count) const {
  Coordinates list(count * rank());
  checked(h5.H5Sget_select_elem_pointlist(space, first, count, list.data()), "a list of points");
  for (size_t i = 0; i < list.size(); ++i) list[i] += shift[i % rank()];
  return list;
}

Coordinates Selection::any_element() const {
  if (kind != Kind::irregular) return kind == Kind::points ? points(0, 1) : low;
  Coordinates corners(2 * rank());
  checked(h5.H5Sget_select_hyper_blocklist(unshifted(), 0, 1, corners.data()), "a block");
  corners.resize(rank());
  for (size_t d = 0; d < rank(); ++d) corners[d] += shift[d];
  return corners;
}

Id Selection::unshifted() const {
  Id copy(h5, h5.H5Scopy(space), "a copy of a dataspace");
  checked(h5.H5Soffset_simple(copy, std::vector<hssize_t>(rank()).data()),
          "a selection without its offset");
  return copy;
}

Id Selection::blank() const {
  return {h5, h5.H5Screate_simple(static_cast<int>(rank()), extent.data(), nullptr), "a dataspace"};
}

}  // namespace gpuio::hdf5
