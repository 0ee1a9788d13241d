#pragma once

#include "hdf5/library.hpp"

namespace gpuio::hdf5 {

bool is_collective(const Library& h5, hid_t transfer_list);

// The ranks that take part in a call: those of the file, or this one alone.
class Peers {
 public:
  enum Flag : unsigned { kFailed = 1, kDevice = 2, kMore = 4 };

  // Collective, if the call is.
  Peers(const Library& h5, hid_t dataset, bool collective);
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;
  ~Peers();

  // The flags that any rank raises.
  unsigned any(unsigned flags) const;

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

}  // namespace gpuio::hdf5
