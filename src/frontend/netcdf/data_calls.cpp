// Every data call: directions x forms x types. netcdf.h checks each signature.
#include "frontend/common/classic.hpp"
#include "frontend/netcdf/call.hpp"

using gpuio::netcdf::Form;
using gpuio::netcdf::kLandmark;
using Text = char*;
using ConstText = const char*;

// clang-format off
// A form's parameters and its arguments. Each list starts with a comma.
#define TAKES_var
#define GIVES_var
#define TAKES_var1 , const size_t* start
#define GIVES_var1 , start
#define TAKES_vara TAKES_var1, const size_t* count
#define GIVES_vara GIVES_var1, count
#define TAKES_vars TAKES_vara, const ptrdiff_t* stride
#define GIVES_vars GIVES_vara, stride
#define TAKES_varm TAKES_vars, const ptrdiff_t* imap
#define GIVES_varm GIVES_vars, imap

#define ENTRY(form, verb, direction, suffix, T, type) \
  GPUIO_EXPORT int nc_##verb##_##form##suffix(int ncid, int varid TAKES_##form, T* data) { \
    return gpuio::netcdf::serve( \
        {direction, type, verb##_slab##suffix, ncid, varid, data, Form::form GIVES_##form}, \
        [&] { return GPUIO_REAL(nc_##verb##_##form##suffix)(ncid, varid GIVES_##form, data); }); \
  }

#define FORMS(verb, direction, suffix, T, type) \
  static int verb##_slab##suffix(int ncid, int varid TAKES_vars, void* host) { \
    auto* data = static_cast<T*>(host); \
    return stride == nullptr ? GPUIO_REAL(nc_##verb##_vara##suffix)(ncid, varid GIVES_vara, data) \
                             : GPUIO_REAL(nc_##verb##_vars##suffix)(ncid, varid GIVES_vars, data); \
  } \
  ENTRY(var, verb, direction, suffix, T, type) \
  ENTRY(var1, verb, direction, suffix, T, type) \
  ENTRY(vara, verb, direction, suffix, T, type) \
  ENTRY(vars, verb, direction, suffix, T, type) \
  ENTRY(varm, verb, direction, suffix, T, type)

#define CALLS(suffix, T, type, ...) \
  FORMS(put, GPUIO_WRITE, suffix, const T, type) \
  FORMS(get, GPUIO_READ, suffix, T, type)

GPUIO_NUMBERS(CALLS, )
CALLS(, void, NC_NAT, )
CALLS(_text, char, NC_CHAR, )
CALLS(_ubyte, unsigned char, NC_UBYTE, )
FORMS(put, GPUIO_WRITE, _string, ConstText, NC_STRING)
FORMS(get, GPUIO_READ, _string, Text, NC_STRING)
// clang-format on

gpuio::netcdf::SlabFunction gpuio::netcdf::floats(gpuio_direction direction) {
  return direction == GPUIO_WRITE ? put_slab_float : get_slab_float;
}
