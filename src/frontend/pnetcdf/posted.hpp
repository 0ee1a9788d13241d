// iput, iget and bput, whose buffers PnetCDF must see in one piece.
#pragma once

#include "frontend/pnetcdf/transfer.hpp"

namespace gpuio::pnetcdf {

// A transfer with all of its elements in host memory.
class Staged {
 public:
  // Copies a write from the device, and posts the request. The site outlives it.
  Staged(const wrapper::LibraryFile& site, const Call& call, Transfer transfer);

  int status() const { return status_; }
  bool reads() const { return reads_; }

  // Copies what a read has fetched to the device.
  void deliver();

 private:
  void fetch();
  bool fetch_as_floats();

  const wrapper::LibraryFile* site_;
  Transfer transfer_;  // Its region is valid only in the call that posts it.
  bool reads_;
  std::unique_ptr<std::byte, void (*)(void*)> host_;
  int status_ = NC_NOERR;
};

}  // namespace gpuio::pnetcdf
