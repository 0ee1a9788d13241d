// GPUDirect Storage: libcufile moves the bytes between the GPU and the disk.
#pragma once

#include "store/descriptor.hpp"
#include "support/address.hpp"

namespace gpuio {

// Moves whole pages of a file that has a direct descriptor. They are at `first` in the CUDA
// allocation that starts at `allocation`, and the application's work on them has ended.
//
// Returns false, and tells the statistics why, if cuFile cannot, even part of the way. The caller
// then moves all of them again, and meets any error that is the file's.
bool move_with_cufile(Descriptor& file, Direction direction, Range in_file, Address allocation,
                      Address first);

}  // namespace gpuio
