#pragma once

#include <optional>

#include "file/file.hpp"
#include "request/request.hpp"

namespace gpuio {

// Ends a nonblocking collective whose data this rank moves by itself: in `transfer`, or if that is
// null, with `outcome` already. Peers with host memory are in the MPI's collective and cannot be
// told, so this rank joins it empty. A failure is reported at the wait, which the peers depend on.
MPI_Request join_empty(File& file, Direction direction, std::shared_ptr<Operation> transfer,
                       Outcome outcome);

}  // namespace gpuio
