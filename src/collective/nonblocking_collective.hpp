#pragma once

#include "collective/party.hpp"

namespace gpuio {

// Who can complete a request after its call has returned.
enum class Completion { nobody, another_thread, poll };

// Every rank of the file starts one, whatever its buffer, and none waits for another here. A
// failure is the operation's outcome, since the others depend on this rank either way. Bad
// arguments with a host buffer are thrown instead, as the MPI would, after the others are served.
Operation::Pointer start_collective(File& file, const gpuio_access& access, Classified own,
                                    Completion completion);

}  // namespace gpuio
