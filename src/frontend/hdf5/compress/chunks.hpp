// A dataset's chunks as they are stored, through H5Dread_chunk and H5Dwrite_chunk.
#pragma once

#include "api/compress.h"
#include "frontend/hdf5/compress/dataset.hpp"
#include "frontend/hdf5/outcome.hpp"

namespace gpuio::hdf5 {

// Zero if the chunk has never been written. HDF5 first writes it out if it is waiting in its cache.
size_t stored_size(const CompressedDataset& dataset, const compress::Indices& origin);

// As it stands, it is the store of a file that one process has opened alone.
class DirectChunks : public compress::ChunkStore {
 public:
  DirectChunks(const CompressedDataset& dataset, Outcome& outcome)
      : dataset_(dataset), outcome_(outcome) {}

  // Why the request's chunks are HDF5's to read or write, or null. Call it before the others.
  const char* why_not(const compress::Request& request);

  compress::Stored fetch(const compress::Tile& tile, std::byte* room) override;
  void put(const compress::Tile& tile, const std::byte* data, size_t size) override;

 protected:
  const CompressedDataset& dataset_;

 private:
  void must(herr_t result);

  Outcome& outcome_;
  bool writes_ = false;
  size_t bound_ = 0;
};

// H5Dwrite_chunk, with all filters applied.
herr_t write_chunk(const CompressedDataset& dataset, const compress::Indices& origin,
                   const void* data, size_t size);

// Stands in for a chunk's bytes. What this thread writes from it does not reach an MPI file.
class Placeholder {
 public:
  // Its memory is never touched, unless the MPI gets a write after all.
  explicit Placeholder(size_t size) : data_(new std::byte[size]) { caught.placeholder = data(); }

  const std::byte* data() const { return data_.get(); }

  template <class Write>
  void catch_in(Write write) {
    caught.count = 0;
    const std::unique_ptr<compress::CaughtWrites, void (*)(compress::CaughtWrites*)> scope(
        &caught, [](compress::CaughtWrites*) { gpuio_core_catch_writes(nullptr); });
    gpuio_core_catch_writes(&caught);
    write();
  }

  compress::CaughtWrites caught;

 private:
  std::unique_ptr<std::byte[]> data_;
};

}  // namespace gpuio::hdf5
