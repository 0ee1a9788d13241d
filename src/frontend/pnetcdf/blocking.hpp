// put, get, mput and mget, as several calls that each fit a window.
#pragma once

#include "frontend/common/rounds.hpp"
#include "frontend/pnetcdf/transfer.hpp"

namespace gpuio::pnetcdf {

// The accesses of a call. Only mput and mget have other than one.
struct AccessList {
  int size;
  FunctionRef<Access(int)> at;
};

// For a call in which some rank has device memory. `device` says whether this one has.
int run_blocking(wrapper::Rounds& rounds, const Call& call, const AccessList& accesses, bool device,
                 AsGiven as_given);

}  // namespace gpuio::pnetcdf
