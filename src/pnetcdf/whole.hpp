// Accesses that PnetCDF must see in one piece.
#pragma once

#include "pnetcdf/transfer.hpp"

namespace gpuio::pnetcdf {

// A transfer with all of its elements in host memory.
struct Staged {
  Staged(const Call& call, Transfer from);

  // Copies what a read has fetched to the device.
  int deliver();

  Transfer transfer;
  bool reads;
  std::vector<std::byte> host;
};

// Makes a call on one variable, with the staged elements in place of the caller's buffer.
int call_staged(const Call& call, const Access& access, const Selection& selection, Staged& staged);

// Makes an mput or mget call, or returns kPassOn.
int call_multiple(const Call& call, const std::vector<Access>& accesses);

// Joins a collective varn, mput or mget with no data.
void join_empty_list(const Call& call, int varid);

}  // namespace gpuio::pnetcdf
