#pragma once

#include "frontend/hdf5/selection.hpp"

namespace gpuio::hdf5 {

// The bytes of a memory selection, in the order in which HDF5 visits them.
std::vector<gpuio_box> boxes_of(const Selection& selection, size_t element_size);

}  // namespace gpuio::hdf5
