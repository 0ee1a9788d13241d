#include "frontend/hdf5/compress/plan.hpp"

#include "frontend/hdf5/selection.hpp"
#include "frontend/hdf5/types.hpp"

namespace gpuio::hdf5 {
namespace {

using compress::Change;
using compress::Grid;
using compress::Request;

// H5S_BLOCK, which came with the _multi calls.
constexpr hid_t kBlock = 1;

const char* check_list(const CompressedDataset& dataset, hid_t list) {
  if (list == H5P_DEFAULT) return nullptr;
  const Library& h5 = dataset.h5;
  const ChunkFunctions& functions = dataset.functions;
  if (checked(functions.H5Pget_edc_check(list), "the transfer properties") != H5Z_ENABLE_EDC)
    return "checksums are turned off";
  H5T_conv_except_func_t on_exception = nullptr;
  void* state = nullptr;
  h5.H5Pget_type_conv_cb(list, &on_exception, &state);
  // H5Pset_filter_callback has no counterpart. The property starts with the function.
  std::array<void*, 2> on_failure{};
  size_t size = 0;
  const bool known = functions.H5Pget_size(list, "filter_cb", &size) >= 0 &&
                     size == sizeof on_failure &&
                     functions.H5Pget(list, "filter_cb", on_failure.data()) >= 0;
  if (!known || on_failure[0] != nullptr || on_exception != nullptr ||
      h5.H5Pget_data_transform(list, nullptr, 0) > 0) {
    return "the transfer has a transform or a callback";
  }
  return nullptr;
}

const char* plan_type(const CompressedDataset& dataset, hid_t type, Request& request) {
  const Library& h5 = dataset.h5;
  const Id stored(h5, h5.H5Dget_type(dataset.id), "the dataset's type");
  if (checked(h5.H5Tequal(stored, type), "the memory type") > 0) return nullptr;
  using wrapper::Conversion;
  const Conversion conversion =
      conversion_between(h5, Number::of(h5, type), Number::of(h5, stored));
  if (conversion == Conversion::none) return "the types need one of HDF5's conversions";
  request.change = conversion == Conversion::swap ? Change::swap : Change::narrow;
  return nullptr;
}

bool plan_box(const Selection& selection, Grid& grid) {
  if (selection.elements == 0) return true;
  if (selection.kind != Selection::Kind::regular || selection.rank() != grid.rank) return false;
  for (size_t d = 0; d < grid.rank; ++d) {
    if (selection.axes[d].count != 1 || selection.extent[d] != grid.extent[d]) return false;
    grid.start[d] = selection.axes[d].start;
    grid.shape[d] = selection.axes[d].block;
  }
  return true;
}

// Whether the selection is an array of the box's shape, with any steps.
bool plan_memory(const Selection& memory, Request& request) {
  const Grid& grid = request.grid;
  if (memory.kind != Selection::Kind::regular) return false;
  const bool one_run = memory.is_one_run();
  auto pitch = static_cast<int64_t>(request.width_in_memory());
  size_t d = grid.rank;
  for (size_t m = memory.rank(); m-- > 0;) {
    const wrapper::Hyperslab1D& axis = memory.axes[m];
    const auto step = static_cast<uint64_t>(pitch);
    if (__builtin_mul_overflow(pitch, memory.extent[m], &pitch)) return false;
    request.offset += axis.start * step;
    if (one_run || axis.size() == 1) continue;
    while (d > 0 && grid.shape[d - 1] == 1) --d;
    if (d == 0 || grid.shape[--d] != axis.size() || (axis.count != 1 && axis.block != 1))
      return false;
    request.steps[d] = axis.count == 1 ? step : step * axis.stride;
  }
  return true;
}

// The calls for the rest of such a chunk are likely to follow, and HDF5 would filter it only once.
bool suits_the_cache(const CompressedDataset& dataset, const Request& request,
                     const hsize_t* most) {
  const Grid& grid = request.grid;
  if (grid.tiles() > dataset.cache_bytes / request.chunk_bytes()) return false;
  for (size_t d = 0; d < grid.rank; ++d) {
    const uint64_t end = grid.start[d] + grid.shape[d];
    const bool at_edge = end == (request.writes ? most[d] : grid.extent[d]);
    if (grid.start[d] % grid.chunk[d] != 0 || (end % grid.chunk[d] != 0 && !at_edge)) return true;
  }
  return false;
}

}  // namespace

const char* plan_request(const CompressedDataset& dataset, const Access& access, hid_t list,
                         bool collective, Request& request) {
  const Library& h5 = dataset.h5;
  request.pipeline = dataset.pipeline;
  request.width = dataset.width;
  request.fill = dataset.fill.data();
  request.buffer = access.buffer;
  request.on_device = wrapper::on_device(access.buffer);
  Grid& grid = request.grid;
  grid.rank = dataset.rank;
  grid.chunk = dataset.chunk;

  const Id whole(h5, h5.H5Dget_space(dataset.id), "the dataset's dataspace");
  std::array<hsize_t, compress::kMostDimensions> extent{}, most{};
  checked(h5.H5Sget_simple_extent_dims(whole, extent.data(), most.data()), "an extent");
  std::copy(extent.begin(), extent.end(), grid.extent.begin());
  const Selection in_file(h5, access.file_space == H5S_ALL ? hid_t{whole} : access.file_space);
  if (!plan_box(in_file, grid)) return "the selection in the file is not one box";
  if (!collective && in_file.elements == 0) return "nothing is selected";
  if (!collective && suits_the_cache(dataset, request, most.data())) return kForTheCache;
  if (const char* why = check_list(dataset, list)) return why;
  if (const char* why = plan_type(dataset, access.type, request)) return why;
  if (in_file.elements > 0 && access.buffer == nullptr) throw std::runtime_error("no buffer");

  request.steps = grid.steps_of(grid.shape, request.width_in_memory());
  if (access.memory_space == kBlock && h5.H5Dread_multi != nullptr) return nullptr;
  const Selection in_memory =
      access.memory_space == H5S_ALL ? in_file : Selection(h5, access.memory_space);
  if (in_memory.elements != in_file.elements) throw std::runtime_error("the counts differ");
  if (in_file.elements > 0 && !plan_memory(in_memory, request))
    return "the selection in memory has another shape than that in the file";
  return nullptr;
}

}  // namespace gpuio::hdf5
