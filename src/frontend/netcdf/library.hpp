// The application's own netCDF, which may be a serial one whatever the headers here are.
#pragma once

#include <netcdf.h>

#include "frontend/common/status.hpp"
#include "frontend/common/symbols.hpp"

namespace gpuio::netcdf {

constexpr const char* kLibrary = "netCDF";
constexpr const char* kLandmark = "nc_inq_libvers";

using wrapper::Failure;

inline Failure failure_of(int status) { return {status, GPUIO_REAL(nc_strerror)(status)}; }

inline void check(int status) {
  if (status != NC_NOERR) throw failure_of(status);
}

}  // namespace gpuio::netcdf
