#include "frontend/hdf5/compress/chunks.hpp"

namespace gpuio::hdf5 {
namespace {

using compress::Indices;
using compress::Stored;
using compress::Tile;

// hsize_t is not uint64_t in every version.
auto for_hdf5(const Indices& indices) {
  std::array<hsize_t, compress::kMostDimensions> copy{};
  std::copy(indices.begin(), indices.end(), copy.begin());
  return copy;
}

}  // namespace

size_t stored_size(const CompressedDataset& dataset, const Indices& origin) {
  hsize_t size = 0;
  const herr_t result =
      dataset.h5.H5Dget_chunk_storage_size(dataset.id, for_hdf5(origin).data(), &size);
  return result >= 0 ? size : 0;
}

herr_t write_chunk(const CompressedDataset& dataset, const Indices& origin, const void* data,
                   size_t size) {
  return dataset.functions.H5Dwrite_chunk(dataset.id, H5P_DEFAULT, 0, for_hdf5(origin).data(), size,
                                          data);
}

const char* DirectChunks::why_not(const compress::Request& request) {
  writes_ = request.writes;
  bound_ = compress::stored_bound(request.chunk_bytes());
  const uint64_t tiles = request.grid.tiles();
  for (uint64_t i = 0; i < tiles; ++i) {
    const Tile tile = request.grid.tile(i);
    // HDF5 goes on using the old filter mask of the last chunk that it is given.
    const bool keeps_mask = writes_ && !dataset_.parallel && i + 1 == tiles;
    if (writes_ && tile.replaces && !keeps_mask) continue;
    const size_t size = stored_size(dataset_, tile.origin);
    // HDF5 answers alike for a chunk that is missing and for an index that it cannot read.
    if (size == 0 && !writes_) return "a chunk has never been written";
    if (size > bound_) return "a stored chunk is far larger than its data";
    if (keeps_mask && size != 0 && fetch(tile, std::vector<std::byte>(bound_).data()).skipped != 0)
      return "a chunk was stored without some of its filters";
  }
  return nullptr;
}

void DirectChunks::must(herr_t result) {
  if (const auto failure = outcome_.record(result)) throw wrapper::Failure(*failure);
}

Stored DirectChunks::fetch(const Tile& tile, std::byte* room) {
  if (writes_ && stored_size(dataset_, tile.origin) == 0) return {};
  const ChunkFunctions& functions = dataset_.functions;
  const auto origin = for_hdf5(tile.origin);
  Stored stored{bound_, 0};
  must(functions.read_chunk_into != nullptr
           ? functions.read_chunk_into(dataset_.id, H5P_DEFAULT, origin.data(), &stored.skipped,
                                       room, &stored.size)
           : functions.read_chunk(dataset_.id, H5P_DEFAULT, origin.data(), &stored.skipped, room));
  // Before the read, HDF5 may answer from a cached chunk that a collective write has outdated.
  stored.size = stored_size(dataset_, tile.origin);
  if (stored.size == 0 || stored.size > bound_)
    throw std::runtime_error("a chunk has changed while it was read");
  return stored;
}

void DirectChunks::put(const Tile& tile, const std::byte* data, size_t size) {
  // HDF5 records a chunk's filter mask only when its size changes.
  if (stored_size(dataset_, tile.origin) == size) must(write_chunk(dataset_, tile.origin, data, 1));
  must(write_chunk(dataset_, tile.origin, data, size));
}

}  // namespace gpuio::hdf5
