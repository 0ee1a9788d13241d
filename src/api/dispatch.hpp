#pragma once

#include <optional>

#include "collective/collective.hpp"

namespace gpuio {

// The quick answer for most host buffers. False means only that `dispatch` must decide.
bool plainly_host(const void* buffer, MPI_Datatype type);

void count_host_call(const gpuio_access& access);

// Runs or starts a data-access call. Returns nothing if it is the MPI's to run.
std::optional<Started> dispatch(File& file, const gpuio_access& access);

}  // namespace gpuio
