// Variable-length data in host memory, whose pointers HDF5 follows on the CPU when it writes.
#pragma once

#include "frontend/hdf5/outcome.hpp"

namespace gpuio::hdf5 {

// Whether elements of this type may hold such pointers. False for what is not a type.
bool may_hold_pointers(const Library& h5, hid_t type);

// Throws if a selected element of the buffer leads to device memory.
void check_pointers(const Library& h5, hid_t type, hid_t space, const void* buffer);

}  // namespace gpuio::hdf5
