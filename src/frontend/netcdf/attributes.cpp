#include <array>

#include "frontend/common/pointers.hpp"
#include "frontend/netcdf/variable.hpp"

#define NAME(function) nc_##function

namespace {

using gpuio::netcdf::bytes_of;
using gpuio::netcdf::kLandmark;
using gpuio::netcdf::kLibrary;
using gpuio::wrapper::Pointers;
using Length = size_t;
constexpr int kWriteFailed = NC_EIO;
constexpr int kReadFailed = NC_EIO;

// A type that netCDF does not know holds none: the real call reports it.
Pointers pointers_of(int ncid, nc_type type, size_t offset = 0, size_t count = 1) {
  if (type == NC_STRING) return {Pointers::Kind::string, sizeof(char*), offset, count};
  size_t size = 0;
  size_t fields = 0;
  nc_type base = NC_NAT;
  int kind = NC_NAT;
  if (type > NC_STRING)
    GPUIO_REAL(nc_inq_user_type)(ncid, type, nullptr, &size, &base, &fields, &kind);
  Pointers whole(kind == NC_VLEN ? Pointers::Kind::list : Pointers::Kind::in_place, size, offset,
                 count);
  if (kind == NC_VLEN) whole.add(pointers_of(ncid, base));
  for (int i = 0; kind == NC_COMPOUND && i < static_cast<int>(fields); ++i) {
    nc_type field = NC_NAT;
    size_t at = 0;
    int rank = 0;
    std::array<int, NC_MAX_VAR_DIMS> lengths{};
    GPUIO_REAL(nc_inq_compound_field)(ncid, type, i, nullptr, &at, &field, &rank, lengths.data());
    size_t elements = 1;
    for (int axis = 0; axis < rank; ++axis) elements *= lengths.at(axis);
    whole.add(pointers_of(ncid, field, at, elements));
  }
  return whole;
}

const void* where(int ncid, nc_type type, size_t length, const void* values) {
  if (type < NC_STRING || values == nullptr || gpuio::wrapper::on_device(values)) return values;
  const void* found = pointers_of(ncid, type).to_device(values, length);
  return found != nullptr ? found : values;
}

}  // namespace

#include "frontend/common/attributes.inc"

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
