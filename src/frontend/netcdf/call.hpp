// Any of netCDF's data calls, as its arguments.
#pragma once

#include "frontend/netcdf/library.hpp"
#include "support/function_ref.hpp"

namespace gpuio::netcdf {

// The real vars function of one direction and type, or the vara one if there is no stride.
using SlabFunction = int (*)(int ncid, int varid, const size_t* start, const size_t* count,
                             const ptrdiff_t* stride, void* data);

enum class Form { var, var1, vara, vars, varm };

struct Call {
  gpuio_direction direction;
  nc_type type;  // In memory. NC_NAT stands for the variable's own.
  SlabFunction real;
  int ncid;
  int varid;
  const void* data;
  Form form;
  // A form leaves what it does not have null.
  const size_t* start = nullptr;
  const size_t* count = nullptr;
  const ptrdiff_t* stride = nullptr;
  const ptrdiff_t* imap = nullptr;
};

// `as_given` makes the application's own call.
int serve(const Call& call, FunctionRef<int()> as_given);

SlabFunction floats(gpuio_direction direction);

}  // namespace gpuio::netcdf
