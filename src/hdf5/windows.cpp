#include "hdf5/windows.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace gpuio::hdf5 {
namespace {

hsize_t product(const Coordinates& sizes, size_t from = 0) {
  return std::accumulate(sizes.begin() + static_cast<ptrdiff_t>(from), sizes.end(), hsize_t{1},
                         std::multiplies<>());
}

void intersect(const Library& h5, hid_t space, const Coordinates& start, const Coordinates& size) {
  const Coordinates once(start.size(), 1);
  checked(h5.H5Sselect_hyperslab(space, H5S_SELECT_AND, start.data(), nullptr, once.data(),
                                 size.data()),
          "a part of a selection");
}

}  // namespace

Coordinates Windows::Part::shape() const {
  Coordinates sizes(begin.size());
  std::transform(end.begin(), end.end(), begin.begin(), sizes.begin(), std::minus<>());
  return sizes;
}

Windows::Windows(const Library& h5, hid_t file_space, Cutting cutting)
    : h5_(h5), selection_(h5, file_space), cutting_(std::move(cutting)) {
  if (cutting_.chunk.size() != selection_.rank()) cutting_.chunk.clear();
  if (selection_.kind == Selection::Kind::points) {
    for (hsize_t first = 0; first < selection_.elements; first += parts_.back().elements)
      parts_.push_back({{}, {}, first, std::min(cutting_.most, selection_.elements - first)});
    return;
  }
  Part whole;
  for (size_t d = 0; d < selection_.rank(); ++d) {
    whole.begin.push_back(regular() ? 0 : selection_.low[d]);
    whole.end.push_back(regular() ? selection_.combs[d].size() : selection_.high[d] + 1);
  }
  cut(std::move(whole));
}

void Windows::cut(Part part) {
  const Coordinates shape = part.shape();
  part.elements = regular() ? product(shape) : count_selected(h5_, select_irregular(part));
  if (part.elements == 0) return;
  if (part.elements > cutting_.most) {
    size_t outermost = 0;
    while (shape[outermost] == 1) ++outermost;
    // Only a regular selection can say which of its elements lie in a part of several runs.
    for (size_t d = outermost; d < (regular() ? shape.size() : outermost + 1); ++d) {
      const hsize_t edge = chunk_edge(part, d);
      if (edge == 0) continue;
      if (d == outermost || product(shape, d) / 2 >= cutting_.shortest_run)
        return halve(part, d, edge);
      return halve(part, outermost, part.begin[outermost] + shape[outermost] / 2);
    }
    if (!regular() || !cutting_.whole_chunks)
      return halve(part, outermost, part.begin[outermost] + shape[outermost] / 2);
  }
  if (!parts_.empty()) part.first = parts_.back().first + parts_.back().elements;
  parts_.push_back(std::move(part));
}

void Windows::halve(const Part& part, size_t d, hsize_t at) {
  Part front = part;
  Part back = part;
  front.end[d] = back.begin[d] = at;
  cut(std::move(front));
  cut(std::move(back));
}

// A bound near the middle that separates chunks, or 0 if the part lies in one.
hsize_t Windows::chunk_edge(const Part& part, size_t d) const {
  if (cutting_.chunk.empty()) return 0;
  const auto shift = static_cast<hsize_t>(selection_.shift[d]);
  const auto chunk_of = [&](hsize_t bound) {
    return ((regular() ? selection_.combs[d].coordinate(bound) : bound) + shift) /
           cutting_.chunk[d];
  };
  const hsize_t first = chunk_of(part.begin[d]);
  const hsize_t last = chunk_of(part.end[d] - 1);
  if (first == last) return 0;
  const hsize_t edge = (first + (last - first + 1) / 2) * cutting_.chunk[d] - shift;
  return regular() ? selection_.combs[d].below(edge) : edge;
}

hsize_t Windows::largest() const {
  hsize_t most = 0;
  for (const Part& part : parts_) most = std::max(most, part.elements);
  return most;
}

Id Windows::copy() const { return {h5_, h5_.H5Scopy(selection_.space), "a copy of a dataspace"}; }

Id Windows::select_irregular(const Part& part) const {
  Id space = copy();
  intersect(h5_, space, part.begin, part.shape());
  return space;
}

// Intersecting makes HDF5 list every block, so it is left for blocks that the part cuts.
Id Windows::select_regular(const Part& part) const {
  const size_t rank = selection_.rank();
  Coordinates start(rank), stride(rank), count(rank), block(rank), low(rank), size(rank);
  bool ragged = false;
  for (size_t d = 0; d < rank; ++d) {
    const Comb& comb = selection_.combs[d];
    low[d] = comb.coordinate(part.begin[d]);
    size[d] = comb.coordinate(part.end[d] - 1) + 1 - low[d];
    count[d] = (part.end[d] - 1) / comb.block - part.begin[d] / comb.block + 1;
    const bool single = count[d] == 1;
    start[d] = single ? low[d] : low[d] - part.begin[d] % comb.block;
    stride[d] = single ? 1 : comb.stride;
    block[d] = single ? size[d] : comb.block;
    ragged = ragged || count[d] * block[d] != part.end[d] - part.begin[d];
  }
  Id space = copy();
  checked(h5_.H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride.data(), count.data(),
                                  block.data()),
          "a part of a selection");
  if (ragged) intersect(h5_, space, low, size);
  return space;
}

Id Windows::file_space(size_t window) const {
  const Part& part = parts_[window];
  const bool points = selection_.kind == Selection::Kind::points;
  Id space = count() == 1 || points ? copy()
             : regular()            ? select_regular(part)
                                    : select_irregular(part);
  if (count() > 1 && points) {
    checked(h5_.H5Sselect_elements(space, H5S_SELECT_SET, part.elements,
                                   selection_.points(part.first, part.elements).data()),
            "a part of a selection");
  }
  const auto& shift = selection_.shift;
  if (std::any_of(shift.begin(), shift.end(), [](hssize_t by) { return by != 0; }))
    checked(h5_.H5Soffset_simple(space, shift.data()), "a shifted selection");
  return space;
}

Id Windows::memory_space(size_t window) const {
  const Part& part = parts_[window];
  const Coordinates shape =
      regular() && selection_.rank() > 0 ? part.shape() : Coordinates{part.elements};
  return {h5_, h5_.H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr),
          "a dataspace"};
}

void Windows::for_each_run(size_t window, FunctionRef<void(hsize_t, hsize_t)> visit) const {
  const Part& part = parts_[window];
  if (!regular() || count() == 1) return visit(part.first, part.elements);
  const Coordinates shape = part.shape();
  size_t inner = shape.size() - 1;
  while (inner > 0 && shape[inner] == selection_.combs[inner].size()) --inner;
  const hsize_t length = product(shape, inner);
  for (hsize_t run = 0; run < part.elements / length; ++run) {
    hsize_t first = 0;
    hsize_t pitch = 1;
    hsize_t rest = run * length;
    for (size_t d = shape.size(); d-- > 0;) {
      first += (part.begin[d] + rest % shape[d]) * pitch;
      rest /= shape[d];
      pitch *= selection_.combs[d].size();
    }
    visit(first, length);
  }
}

}  // namespace gpuio::hdf5
