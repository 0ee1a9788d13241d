#pragma once

#include "frontend/common/open_files.hpp"
#include "frontend/pnetcdf/posted.hpp"

namespace gpuio::pnetcdf {

struct File {
  // For a collective put or wait. PnetCDF writes most data from memory of its own, but in those
  // calls nothing else except the number of records. Independent calls use another MPI file, whose
  // deferred writes the collective one would not see.
  wrapper::MayDefer may_defer(bool collective) const {
    return {nullptr,
            collective && gpuio_core_defers(nullptr) != 0 && site.defers() ? size_t{INT64_MAX} : 0};
  }

  wrapper::LibraryFile site;
  PostedRequests posted;
};

using Files = wrapper::OpenFiles<File>;

}  // namespace gpuio::pnetcdf
