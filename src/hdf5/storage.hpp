#pragma once

#include "hdf5/selection.hpp"

namespace gpuio::hdf5 {

// How a dataset is stored, as far as one rank may ask. The defaults are the cautious answers.
struct Storage {
  Storage(const Library& h5, hid_t dataset, bool all_ranks);

  bool gpuio_below = false;  // The file is an MPI file that takes device pointers.
  bool atomic = false;
  bool contiguous = false;  // And allocated, in the file itself.
  Coordinates chunk;
  bool filtered = false;
  bool maybe_lossy = false;     // Filtering a chunk twice might change it.
  bool read_fills_all = false;  // Even where nothing was ever written.
};

// From now on, a rank that reads a dataset's header alone might wait for the others for ever.
void note_collective_metadata();

}  // namespace gpuio::hdf5
