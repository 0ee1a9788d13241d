// HDF5 remembers where it last found a chunk. H5Dwrite_chunk sets that memory, and HDF5's own
// collective write moves the chunk without correcting it, so that the next read would find other
// bytes. No call clears it. But writing a chunk at the size that it has changes nothing else, and
// if the write is caught, not even the file. Doing that to two chunks leaves the memory right.
#pragma once

#include <optional>

#include "api/staging.h"
#include "frontend/hdf5/compress/dataset.hpp"

namespace gpuio::hdf5 {

// The origins of two stored chunks.
using ChunkPair = std::array<compress::Indices, 2>;

// What this rank has done to a dataset of a parallel file, under any of its identifiers.
struct History {
  std::optional<ChunkPair> pair;  // Set by its first collective write through gpuio.
  bool cached = false;            // HDF5 may hold chunks of it, with their addresses.
  bool outdated = false;          // And has moved chunks since, which it does not tell its cache.
};

History history_of(const CompressedDataset& dataset);
void note_direct_write(const CompressedDataset& dataset, const ChunkPair& pair);

// After each of HDF5's own reads and writes, of any dataset. It keeps the error stack.
void note_library_call(const Library& h5, hid_t id, gpuio_direction direction);

}  // namespace gpuio::hdf5
