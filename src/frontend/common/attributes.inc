// Attributes and fill values, for netCDF and PnetCDF alike. Device memory goes through a host copy.
// The including file defines NAME(x), which gives a function the library's prefix, and in an
// anonymous namespace Length, kLibrary, kWriteFailed, kReadFailed and bytes_of(ncid, type); and
// where(ncid, type, length, values), which is `values` unless they point to device memory.
#pragma once

#include "frontend/common/classic.hpp"
#include "frontend/common/host_copy.hpp"
#include "frontend/common/symbols.hpp"

// Expands NAME first.
#define REAL(function) GPUIO_REAL(function)

namespace {

// `measure` gives the buffer's size, and `with` makes the real call.
template <class Measure, class With>
int whole(gpuio_direction direction, const void* buffer, Measure measure, With with) {
  if (!gpuio::wrapper::on_device(buffer)) return with(const_cast<void*>(buffer));
  return gpuio::wrapper::status_of(kLibrary, [&] {
    size_t size = 0;
    const int status = measure(size);
    if (status != NC_NOERR) return status;
    return gpuio::wrapper::through_host(
        direction, buffer, size, direction == GPUIO_WRITE ? kWriteFailed : kReadFailed, with);
  });
}

// In these three, a width of zero stands for that of the type in the file.
auto given(int ncid, nc_type type, Length length, size_t width) {
  return [=](size_t& size) {
    const auto each = static_cast<int64_t>(width != 0 ? width : bytes_of(ncid, type));
    size = gpuio::wrapper::times(each, static_cast<gpuio::wrapper::Index>(length));
    return NC_NOERR;
  };
}

auto stored(int ncid, int varid, const char* name, size_t width) {
  return [=](size_t& size) {
    nc_type type = NC_NAT;
    Length length = 0;
    const int status = REAL(NAME(inq_att))(ncid, varid, name, &type, &length);
    return status != NC_NOERR ? status : given(ncid, type, length, width)(size);
  };
}

auto one_element(int ncid, int varid) {
  return [=](size_t& size) {
    nc_type type = NC_NAT;
    const int status = REAL(NAME(inq_vartype))(ncid, varid, &type);
    return status != NC_NOERR ? status : given(ncid, type, 1, 0)(size);
  };
}

}  // namespace

#define GET_ATTRIBUTE(function, T, width)                                                \
  GPUIO_EXPORT int function(int ncid, int varid, const char* name, T* values) {          \
    return whole(GPUIO_READ, values, stored(ncid, varid, name, width), [&](void* host) { \
      return REAL(function)(ncid, varid, name, static_cast<T*>(host));                   \
    });                                                                                  \
  }

#define PUT_ATTRIBUTE(function, T, width)                                                       \
  GPUIO_EXPORT int function(int ncid, int varid, const char* name, nc_type type, Length length, \
                            const T* values) {                                                  \
    const void* at = (width) == 0 ? where(ncid, type, length, values) : values; \
    return whole(GPUIO_WRITE, at, given(ncid, type, length, width), [&](void* host) {       \
      return REAL(function)(ncid, varid, name, type, length, static_cast<T*>(host));            \
    });                                                                                         \
  }

#define ATTRIBUTES(suffix, T, ...)                   \
  GET_ATTRIBUTE(NAME(get_att##suffix), T, sizeof(T)) \
  PUT_ATTRIBUTE(NAME(put_att##suffix), T, sizeof(T))

GPUIO_NUMBERS(ATTRIBUTES, )
ATTRIBUTES(_ubyte, unsigned char, )
GET_ATTRIBUTE(NAME(get_att), void, 0)
PUT_ATTRIBUTE(NAME(put_att), void, 0)
GET_ATTRIBUTE(NAME(get_att_text), char, 1)

GPUIO_EXPORT int NAME(put_att_text)(int ncid, int varid, const char* name, Length length,
                                    const char* text) {
  return whole(GPUIO_WRITE, text, given(ncid, NC_CHAR, length, 1), [&](void* host) {
    return REAL(NAME(put_att_text))(ncid, varid, name, length, static_cast<char*>(host));
  });
}

GPUIO_EXPORT int NAME(def_var_fill)(int ncid, int varid, int no_fill, const void* value) {
  nc_type type = NC_NAT;
  REAL(NAME(inq_vartype))(ncid, varid, &type);
  return whole(GPUIO_WRITE, where(ncid, type, 1, value), one_element(ncid, varid),
               [&](void* host) { return REAL(NAME(def_var_fill))(ncid, varid, no_fill, host); });
}

GPUIO_EXPORT int NAME(inq_var_fill)(int ncid, int varid, int* no_fill, void* value) {
  return whole(GPUIO_READ, value, one_element(ncid, varid),
               [&](void* host) { return REAL(NAME(inq_var_fill))(ncid, varid, no_fill, host); });
}
