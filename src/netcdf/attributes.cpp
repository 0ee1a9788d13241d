#include "netcdf/variable.hpp"
#include "wrapper/memory.hpp"

#define NAME(function) nc_##function

namespace {

using gpuio::netcdf::bytes_of;
using gpuio::netcdf::kLandmark;
using gpuio::netcdf::kLibrary;
using Length = size_t;
constexpr int kWriteFailed = NC_EIO;
constexpr int kReadFailed = NC_EIO;

const void* where(int ncid, nc_type type, size_t length, const void* values) {
  if (type < NC_STRING || values == nullptr || gpuio::wrapper::on_device(values)) return values;
  int kind = NC_NAT;
  if (type > NC_STRING)
    GPUIO_REAL(nc_inq_user_type)(ncid, type, nullptr, nullptr, nullptr, nullptr, &kind);
  for (size_t i = 0; i < length && (type == NC_STRING || kind == NC_VLEN); ++i) {
    const nc_vlen_t element = type == NC_STRING ? nc_vlen_t{1, static_cast<char* const*>(values)[i]}
                                                : static_cast<const nc_vlen_t*>(values)[i];
    if (element.len > 0 && gpuio::wrapper::on_device(element.p)) return element.p;
  }
  return values;
}

}  // namespace

#include "wrapper/attributes.inc"

// On device memory these two only say why they fail.
GPUIO_EXPORT int nc_put_att_string(int ncid, int varid, const char* name, size_t length,
                                   const char** strings) {
  return whole(GPUIO_WRITE, where(ncid, NC_STRING, length, strings),
               given(ncid, NC_STRING, length, 0), [&](void* /*host*/) {
                 return GPUIO_REAL(nc_put_att_string)(ncid, varid, name, length, strings);
               });
}

GPUIO_EXPORT int nc_get_att_string(int ncid, int varid, const char* name, char** strings) {
  return whole(GPUIO_READ, strings, given(ncid, NC_STRING, 1, 0), [&](void* /*host*/) {
    return GPUIO_REAL(nc_get_att_string)(ncid, varid, name, strings);
  });
}
