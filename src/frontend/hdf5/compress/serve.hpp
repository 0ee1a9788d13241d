// Chooses who compresses and inflates a call's chunks: gpuio's threads, or HDF5.
#pragma once

#include "frontend/hdf5/calls.hpp"

namespace gpuio::hdf5 {

// Takes the place of access_datasets, to which it passes every call that is not gpuio's to filter.
herr_t access_compressed(Call call, const Accesses& accesses, FunctionRef<herr_t()> as_given);

}  // namespace gpuio::hdf5
