#include "netcdf/variable.hpp"

#define NAME(function) nc_##function

namespace {

using gpuio::netcdf::bytes_of;
using gpuio::netcdf::kLandmark;
using gpuio::netcdf::kLibrary;
using Length = size_t;
constexpr int kWriteFailed = NC_EIO;
constexpr int kReadFailed = NC_EIO;

}  // namespace

#include "wrapper/attributes.inc"

// On device memory these two only say why they fail.
GPUIO_EXPORT int nc_put_att_string(int ncid, int varid, const char* name, size_t length,
                                   const char** strings) {
  return whole(GPUIO_WRITE, strings, given(ncid, NC_STRING, length, 0), [&](void* /*host*/) {
    return GPUIO_REAL(nc_put_att_string)(ncid, varid, name, length, strings);
  });
}

GPUIO_EXPORT int nc_get_att_string(int ncid, int varid, const char* name, char** strings) {
  return whole(GPUIO_READ, strings, given(ncid, NC_STRING, 1, 0), [&](void* /*host*/) {
    return GPUIO_REAL(nc_get_att_string)(ncid, varid, name, strings);
  });
}
