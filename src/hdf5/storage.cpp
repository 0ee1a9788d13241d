#include "hdf5/storage.hpp"

#include <array>
#include <atomic>
#include <string_view>

#include "core/staging.h"

namespace gpuio::hdf5 {
namespace {

std::atomic<bool> collective_metadata{false};

// Another connector may copy the buffer.
bool is_native(const Library& h5, hid_t dataset) {
  std::array<char, 16> name{};
  return h5.connector_name == nullptr ||
         (h5.connector_name(dataset, name.data(), name.size()) > 0 &&
          std::string_view(name.data()) == "native");
}

// The access list would name the driver, but getting it duplicates a communicator.
bool has_gpuio_below(const Library& h5, hid_t file) {
  void* handle = nullptr;
  return h5.H5Fget_vfd_handle(file, H5P_DEFAULT, &handle) >= 0 && handle != nullptr &&
         gpuio_core_serves(*static_cast<MPI_File*>(handle)) != 0;
}

bool is_contiguous(const Library& h5, hid_t dataset) {
  const haddr_t offset = h5.H5Dget_offset(dataset);
  // For external storage HDF5 adds the user block, a power of two, to its "undefined" of -1.
  return (offset & (offset + 1)) != 0;
}

bool is_lossless(H5Z_filter_t filter) {
  return filter == H5Z_FILTER_DEFLATE || filter == H5Z_FILTER_SHUFFLE ||
         filter == H5Z_FILTER_FLETCHER32 || filter == H5Z_FILTER_SZIP;
}

void read_chunking(const Library& h5, hid_t dataset, Storage& storage) {
  const Id list(h5, h5.H5Dget_create_plist(dataset), "the dataset's properties");
  if (h5.H5Pget_layout(list) != H5D_CHUNKED) return;
  storage.chunk.resize(H5S_MAX_RANK);
  storage.chunk.resize(
      checked(h5.H5Pget_chunk(list, H5S_MAX_RANK, storage.chunk.data()), "the chunk's shape"));
  const int filters = checked(h5.H5Pget_nfilters(list), "the filters");
  storage.filtered = filters > 0;
  for (int i = 0; i < filters; ++i) {
    if (!is_lossless(h5.H5Pget_filter2(list, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr)))
      storage.maybe_lossy = true;
  }
  H5D_fill_time_t time = H5D_FILL_TIME_NEVER;
  H5D_fill_value_t value = H5D_FILL_VALUE_UNDEFINED;
  storage.read_fills_all = h5.H5Pget_fill_time(list, &time) >= 0 && time != H5D_FILL_TIME_NEVER &&
                           h5.H5Pfill_value_defined(list, &value) >= 0 &&
                           value != H5D_FILL_VALUE_UNDEFINED;
}

}  // namespace

void note_collective_metadata() { collective_metadata = true; }

Storage::Storage(const Library& h5, hid_t dataset, bool all_ranks) {
  const Id file(h5, h5.H5Iget_file_id(dataset), "the dataset's file");
  hbool_t atomicity = false;
  const bool parallel =
      h5.H5Fget_mpi_atomicity != nullptr && h5.H5Fget_mpi_atomicity(file, &atomicity) >= 0;
  atomic = parallel && atomicity;
  gpuio_below = parallel && is_native(h5, dataset) && has_gpuio_below(h5, file);
  read_fills_all = contiguous = is_contiguous(h5, dataset);
  if (!contiguous && (all_ranks || !parallel || !collective_metadata))
    read_chunking(h5, dataset, *this);
}

}  // namespace gpuio::hdf5
