#pragma once

#include "collective/participant.hpp"

namespace gpuio {

// Places each rank's job after the lower ranks' at the shared pointer, runs `placed`, and moves the
// pointer. Returns nothing if the original call should follow.
std::optional<Started> run_ordered(Participant& self, bool staged,
                                   FunctionRef<std::optional<Started>()> placed);

}  // namespace gpuio
