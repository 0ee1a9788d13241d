// What stays true of a compressed dataset while it is open.
#pragma once

#include <memory>
#include <vector>

#include "compress/grid.hpp"
#include "compress/pipeline.hpp"
#include "frontend/hdf5/compress/functions.hpp"
#include "frontend/hdf5/storage.hpp"

namespace gpuio::hdf5 {

struct CompressedDataset {
  size_t chunk_elements() const;

  const Library& h5;
  const ChunkFunctions& functions;
  hid_t id;
  std::shared_ptr<const File> file;
  bool compressed = false;  // If not, nothing below is set.

  // Why gpuio leaves its chunks to HDF5, on every rank alike. If it is set, the rest may not be.
  const char* why_not = nullptr;

  bool parallel = false;
  MPI_File served = MPI_FILE_NULL;
  bool writable = false;
  // The same for every identifier of the dataset. Only of a parallel file.
  uint64_t file_number = 0;
  uint64_t address = 0;

  compress::Pipeline pipeline = {};
  size_t rank = 0;
  compress::Indices chunk = {};
  size_t width = 0;
  size_t cache_bytes = 0;
  std::vector<std::byte> fill = {};  // What HDF5 starts a new chunk with.
};

// Null unless it is a dataset with a compressing filter. `all_ranks` says that every rank is
// asking.
std::shared_ptr<const CompressedDataset> find_compressed(const Library& h5, hid_t dataset,
                                                         bool all_ranks);

// The same for a dataset that has been found before. It does not call HDF5.
std::shared_ptr<const CompressedDataset> known_compressed(const Library& h5, hid_t dataset);

// Reads the dataset's header now, if one rank alone may not do that later. Returns `object`.
hid_t note_compressed(const Library& h5, hid_t object);

}  // namespace gpuio::hdf5
