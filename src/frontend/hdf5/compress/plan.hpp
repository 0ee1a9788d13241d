// Turns the arguments of H5Dwrite or H5Dread into a request for the core.
#pragma once

#include "compress/request.hpp"
#include "frontend/hdf5/calls.hpp"
#include "frontend/hdf5/compress/dataset.hpp"

namespace gpuio::hdf5 {

constexpr const char* kForTheCache = "the call takes parts of chunks that fit HDF5's chunk cache";

// Returns why the access is HDF5's to make, or null. Throws if an argument is wrong.
const char* plan_request(const CompressedDataset& dataset, const Access& access, hid_t list,
                         bool collective, compress::Request& request);

}  // namespace gpuio::hdf5
