#pragma once

#include "device/device.hpp"

namespace gpuio::native {

// Whether the MPI says that its point-to-point calls take this device's pointers.
bool mpi_takes_pointers_of(const Device& device);

}  // namespace gpuio::native
