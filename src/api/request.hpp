// gpuio's MPI requests, which are generalized requests.
#pragma once

#include <mpi.h>

#include "collective/nonblocking_collective.hpp"

namespace gpuio {

void set_count(MPI_Status& status, Bytes moved);

// What this MPI offers.
Completion completion();

// For a call that has returned `later`, or if that is null, has already moved so many bytes.
// It does not fail for lack of memory, since the work cannot be taken back.
MPI_Request request_for(const File& file, const Operation::Pointer& later, Bytes moved);

// Lets the MPI forget the requests that the application has freed before their end.
void release_abandoned_requests();

// Does what the MPI's poll would, if the request is one of ours.
void poll_request(MPI_Request handle);

}  // namespace gpuio
