// gpuio's MPI requests, which are generalized requests.
#pragma once

#include "api/core.h"
#include "independent/transfer.hpp"
#include "support/function_ref.hpp"

namespace gpuio {

void set_count(MPI_Status& status, Bytes moved);

// Whether the MPI's tests and waits can poll a generalized request, as MPICH's do.
bool mpi_polls_requests();

// It does not fail for lack of memory, since the work cannot be taken back.
MPI_Request request_for(const File& file, const Started& started);

// Lets the MPI forget the requests that the application has freed before their end.
void release_abandoned_requests();

// Makes one of the MPI's tests or waits through `next`, and returns what the application is to get.
int complete_requests(const gpuio_completion& call, FunctionRef<int()> next);

// The failure that this thread has last given the MPI for a request, or MPI_SUCCESS.
int& failure_given_to_mpi();

}  // namespace gpuio
