#include "frontend/hdf5/windows.hpp"

#include <algorithm>

namespace gpuio::hdf5 {
namespace {

void intersect(const Library& h5, hid_t space, const Coordinates& start, const Coordinates& size) {
  const Coordinates once(start.size(), 1);
  checked(h5.H5Sselect_hyperslab(space, H5S_SELECT_AND, start.data(), nullptr, once.data(),
                                 size.data()),
          "a part of a selection");
}

Id copy_of(const Library& h5, hid_t space) {
  return {h5, h5.H5Scopy(space), "a copy of a dataspace"};
}

}  // namespace

Windows::Windows(const Selection& selection, wrapper::Cutting cutting)
    : selection_(selection), h5_(selection.h5), cutting_(std::move(cutting)) {
  if (cutting_.chunk.size() != selection.rank()) cutting_.chunk.clear();
  if (regular()) {
    parts_ = wrapper::cut(selection.axes, cutting_);
  } else if (selection.kind == Selection::Kind::irregular) {
    cut_irregular(selection.unshifted());
  } else {
    // Any point may be in any chunk.
    const hsize_t most = cutting_.whole_chunks || cutting_.most == wrapper::kUncut
                             ? selection.elements
                             : std::min<hsize_t>(cutting_.most, kPointsAtOnce);
    for (hsize_t first = 0; first < selection.elements; first += most)
      runs_.push_back({first, std::min(most, selection.elements - first)});
  }
}

// Only a cut in the outermost dimension leaves runs. Each half is cut from its parent, so that the
// whole selection is not listed again for every window.
void Windows::cut_irregular(Id space) {
  const hsize_t elements = count_selected(h5_, space);
  Coordinates low(selection_.rank()), size(selection_.rank());
  checked(h5_.H5Sget_select_bounds(space, low.data(), size.data()), "a selection's bounds");
  for (size_t d = 0; d < low.size(); ++d) size[d] += 1 - low[d];
  size_t d = 0;
  hsize_t at = 0;
  if (elements > cutting_.most) {
    while (size[d] == 1) ++d;
    const wrapper::Hyperslab1D range{low[d] + selection_.shift[d], 1, size[d]};
    if (!cutting_.chunk.empty()) at = range.chunk_edge({0, size[d]}, cutting_.chunk[d]);
    if (at == 0 && !cutting_.whole_chunks) at = size[d] / 2;
  }
  if (at == 0) {
    runs_.push_back({runs_.empty() ? 0 : runs_.back().first + runs_.back().count, elements});
    return irregular_.push_back(std::move(space));
  }
  const hsize_t rest = size[d] - at;
  Id front = copy_of(h5_, space);
  size[d] = at;
  intersect(h5_, front, low, size);
  low[d] += at;
  size[d] = rest;
  intersect(h5_, space, low, size);
  cut_irregular(std::move(front));
  cut_irregular(std::move(space));
}

hsize_t Windows::elements(size_t window) const {
  return regular() ? parts_[window].elements() : runs_[window].count;
}

std::vector<gpuio_box> Windows::boxes(size_t window, size_t element_size) const {
  if (!regular())
    return {wrapper::run(runs_[window].first * element_size, runs_[window].count * element_size)};
  return boxes_of(parts_[window], packed_steps(selection_.axes, element_size), element_size);
}

// Intersecting makes HDF5 list every block, so it is left for blocks that the part cuts.
Id Windows::select_regular(const wrapper::Part& part) const {
  const size_t rank = selection_.rank();
  Coordinates start(rank), stride(rank), count(rank), block(rank), low(rank), size(rank);
  bool ragged = false;
  for (size_t d = 0; d < rank; ++d) {
    const wrapper::Hyperslab1D& axis = selection_.axes[d];
    const hsize_t last = part.begin[d] + part.shape[d] - 1;
    low[d] = axis.coordinate(part.begin[d]);
    size[d] = axis.coordinate(last) + 1 - low[d];
    count[d] = last / axis.block - part.begin[d] / axis.block + 1;
    const bool single = count[d] == 1;
    start[d] = single ? low[d] : low[d] - part.begin[d] % axis.block;
    stride[d] = single ? 1 : axis.stride;
    block[d] = single ? size[d] : axis.block;
    ragged = ragged || count[d] * block[d] != part.shape[d];
  }
  Id space = selection_.blank();
  checked(h5_.H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride.data(), count.data(),
                                  block.data()),
          "a part of a selection");
  if (ragged) intersect(h5_, space, low, size);
  return space;
}

Id Windows::file_space(size_t window) const {
  if (regular()) return select_regular(parts_[window]);
  if (selection_.kind == Selection::Kind::irregular) {
    Id space = copy_of(h5_, irregular_[window]);
    if (selection_.is_shifted())
      checked(h5_.H5Soffset_simple(space, selection_.shift.data()), "a shifted selection");
    return space;
  }
  const Run& run = runs_[window];
  Id space = selection_.blank();
  checked(h5_.H5Sselect_elements(space, H5S_SELECT_SET, run.count,
                                 selection_.points(run.first, run.count).data()),
          "a part of a selection");
  return space;
}

Id Windows::memory_space(size_t window) const {
  Coordinates shape{elements(window)};
  if (regular() && selection_.rank() > 0)
    shape.assign(parts_[window].shape.begin(), parts_[window].shape.end());
  return {h5_, h5_.H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr),
          "a dataspace"};
}

}  // namespace gpuio::hdf5
