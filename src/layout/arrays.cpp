#include "layout/arrays.hpp"

#include <algorithm>

namespace gpuio {
namespace {

// The indices taken along one dimension: `block` of them from `start`, again every `period`.
struct Selection {
  Bytes length;
  Bytes start;
  Bytes block;
  Bytes period;
};

Layout select(const Layout& element, Bytes stride, Selection along) {
  const Bytes left = along.length - along.start;
  if (left <= 0 || along.block == 0) return {};
  const Bytes whole = left < along.block ? 0 : (left - along.block) / along.period + 1;
  const Bytes rest = std::max<Bytes>(left - whole * along.period, 0);
  const Bytes step = checked_multiply(along.period, stride);
  ListBuilder list(Layout::Parts::one_object);
  list.add(element.repeated(along.block, stride).repeated(whole, step));
  list.add(element.repeated(rest, stride).shifted(checked_multiply(whole, step)));
  return list.finish().shifted(checked_multiply(along.start, stride));
}

Datatype array_of(const Datatype& element, std::vector<Selection> dimensions, Bytes order) {
  if (order == MPI_ORDER_C) std::reverse(dimensions.begin(), dimensions.end());
  Layout layout = element.layout;
  Bytes stride = element.extent.size();
  for (const Selection& along : dimensions) {
    layout = select(layout, stride, along);
    stride = checked_multiply(stride, along.length);
  }
  const Bytes elements = layout.size() == 0 ? 0 : layout.size() / element.layout.size();
  return {layout, {0, stride}, element.signature.repeated(elements)};
}

}  // namespace

Datatype subarray_of(const Datatype& element, const std::vector<Bytes>& arguments) {
  const Bytes rank = arguments[0];
  const Bytes* sizes = &arguments[1];
  const Bytes* subsizes = sizes + rank;
  const Bytes* starts = subsizes + rank;
  std::vector<Selection> dimensions;
  for (Bytes i = 0; i < rank; ++i)
    dimensions.push_back({sizes[i], starts[i], subsizes[i], sizes[i]});
  return array_of(element, dimensions, arguments.back());
}

Datatype darray_of(const Datatype& element, const std::vector<Bytes>& arguments) {
  Bytes processes = arguments[0];
  Bytes process = arguments[1];
  const Bytes rank = arguments[2];
  const Bytes* sizes = &arguments[3];
  const Bytes* distributions = sizes + rank;
  const Bytes* blocks = distributions + rank;
  const Bytes* grid = blocks + rank;
  std::vector<Selection> dimensions;
  for (Bytes i = 0; i < rank; ++i) {
    // The process grid is row-major whatever the array's order.
    processes /= grid[i];
    const Bytes coordinate = process / processes;
    process %= processes;
    Bytes block = blocks[i];
    if (distributions[i] == MPI_DISTRIBUTE_NONE || block == MPI_DISTRIBUTE_DFLT_DARG) {
      block = distributions[i] == MPI_DISTRIBUTE_CYCLIC ? 1 : divide_up(sizes[i], grid[i]);
    }
    dimensions.push_back(
        {sizes[i], checked_multiply(coordinate, block), block, checked_multiply(block, grid[i])});
  }
  return array_of(element, dimensions, arguments.back());
}

}  // namespace gpuio
