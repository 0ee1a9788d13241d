#pragma once

#include "independent/transfer.hpp"

namespace gpuio {

// Runs or starts a data-access call. Returns nothing if the MPI is to have it as it is.
std::optional<Started> dispatch(File& file, const gpuio_access& access);

}  // namespace gpuio
