// How a dataset is stored, as far as one rank may ask.
#pragma once

#include "frontend/common/library_file.hpp"
#include "frontend/hdf5/selection.hpp"
#include "frontend/hdf5/types.hpp"

namespace gpuio::hdf5 {

// The file that an object is in.
struct File {
  // A bad object counts as one of a serial file.
  File(const Library& h5, hid_t object);
  static std::shared_ptr<const File> of_dataset(const Library& h5, hid_t dataset);

  bool atomic() const;

  MPI_File mpi = MPI_FILE_NULL;  // Set only on HDF5's MPI-IO driver.
  bool serial = true;            // As far as is sure.
  wrapper::LibraryFile site;     // Valid if that MPI file takes device pointers.
};

// Collective. For the votes on a file that has no valid site.
wrapper::LibraryFile site_of_ranks(const Library& h5, hid_t dataset);

// The defaults are the cautious answers.
struct Chunking {
  bool asked = false;
  wrapper::Shape chunk;
  bool filtered = false;
  bool maybe_lossy = true;      // Filtering a chunk twice might change it.
  bool fills_late = false;      // The first write stores a fill value, unless it selects all.
  bool read_fills_all = false;  // Even where nothing was ever written.
};

struct Storage : Chunking {
  // `may_ask` is false if reading the dataset's header might wait for ranks that do not come.
  static std::shared_ptr<const Storage> of(const Library& h5, hid_t dataset, bool may_ask);

  // False if a selection of a contiguous dataset goes past the end of an MPI file.
  bool within(const Library& h5, const File& file, hid_t space) const;

  haddr_t offset = 0;
  hsize_t size = 0;
  bool contiguous = false;  // And allocated, in the file itself.
  size_t width = 0;         // Of the stored type.
  const Number* number = nullptr;
  mutable std::atomic<bool> all_within{false};
};

// HDF5 keeps the filtered chunks that a rank has read alone, each with its address. That goes stale
// when a collective write moves the chunk, and the next write of it corrupts the file.
void note_read(const Library& h5, hid_t dataset);
bool may_have_cached_chunks(const Library& h5, hid_t dataset);

// From now on, a rank that reads a dataset's header alone might wait for the others for ever.
void note_collective_metadata();
bool may_ask_alone(const File& file);

// So each dataset's chunking is read as it is opened, which the ranks do together. Returns
// `object`.
hid_t note_opened(const Library& h5, hid_t object);

}  // namespace gpuio::hdf5
