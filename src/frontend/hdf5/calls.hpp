// H5Dwrite, H5Dread and their _multi and _async forms.
#pragma once

#include "frontend/hdf5/outcome.hpp"
#include "frontend/hdf5/transfer.hpp"

namespace gpuio::hdf5 {

struct Accesses {
  gpuio_direction direction;
  hid_t list;  // The transfer properties.
  bool batch;
  size_t count;
  FunctionRef<Access(size_t)> at;
};

// `as_given` makes the application's own call. It is used if no rank has device memory.
herr_t access_datasets(Call call, const Accesses& accesses, FunctionRef<herr_t()> as_given);

}  // namespace gpuio::hdf5
