// The application's own PnetCDF.
#pragma once

#include <pnetcdf.h>

#include "frontend/common/status.hpp"
#include "frontend/common/symbols.hpp"

namespace gpuio::pnetcdf {

constexpr const char* kLibrary = "PnetCDF";
constexpr const char* kLandmark = "ncmpi_inq_libvers";

using wrapper::Failure;
using wrapper::moved;
using wrapper::worse;

inline Failure failure_of(int status) { return {status, GPUIO_REAL(ncmpi_strerror)(status)}; }

// Wrong arguments are one rank's own affair, as they are on host memory.
inline std::optional<Failure> failure_of_storage(int status) {
  for (const int code : {NC_EWRITE, NC_EREAD, NC_EFILE, NC_ENO_SPACE, NC_EQUOTA, NC_ENOMEM}) {
    if (status == code) return failure_of(status);
  }
  return std::nullopt;
}

}  // namespace gpuio::pnetcdf
