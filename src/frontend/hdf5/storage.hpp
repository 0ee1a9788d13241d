// How a dataset is stored, as far as one rank may ask.
#pragma once

#include "frontend/common/library_file.hpp"
#include "frontend/hdf5/selection.hpp"

namespace gpuio::hdf5 {

// The file that a dataset is in.
struct File {
  // Collective if `all_ranks`. A bad dataset or a serial file leaves the rank alone.
  File(const Library& h5, hid_t dataset, bool all_ranks);

  bool parallel = false;
  bool atomic = false;
  MPI_File served = MPI_FILE_NULL;  // Set if it is an MPI file that takes device pointers.
  wrapper::LibraryFile site;
};

// The defaults are the cautious answers.
struct Chunking {
  wrapper::Shape chunk;
  bool filtered = false;
  bool maybe_lossy = true;      // Filtering a chunk twice might change it.
  bool read_fills_all = false;  // Even where nothing was ever written.
};

struct Storage : Chunking {
  // `all_ranks` says that every rank is asking about this dataset now.
  Storage(const Library& h5, const File& file, hid_t dataset, bool all_ranks);

  // Whether the file has these first bytes of a contiguous dataset. If a read goes past its end,
  // HDF5 writes zeros to the buffer.
  bool holds(const File& file, hsize_t bytes) const;

  haddr_t offset;
  bool contiguous = false;  // And allocated, in the file itself.
};

// From now on, a rank that reads a dataset's header alone might wait for the others for ever.
void note_collective_metadata();

// So each dataset's chunking is read as it is opened, which the ranks do together. Returns
// `object`.
hid_t note_opened(const Library& h5, hid_t object);

}  // namespace gpuio::hdf5
