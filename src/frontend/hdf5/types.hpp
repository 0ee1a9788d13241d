#pragma once

#include <cstddef>

#include "frontend/hdf5/id.hpp"

namespace gpuio::hdf5 {

// The bytes of one element. Throws for a type whose elements hold pointers.
size_t element_size(const Library& h5, hid_t type);

// The conversions in which gpuio's result is HDF5's, bit for bit.
enum class Conversion { none, swap, narrow };
Conversion conversion_between(const Library& h5, hid_t in_memory, hid_t stored);

}  // namespace gpuio::hdf5
