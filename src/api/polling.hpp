// MPICH's extension of generalized requests, whose callbacks run during waits and tests.
#pragma once

#include <mpi.h>

namespace gpuio {

using Poll = int(void*, MPI_Status*);
using Wait = int(int, void**, double, MPI_Status*);
using StartPolled = int (*)(MPI_Grequest_query_function*, MPI_Grequest_free_function*,
                            MPI_Grequest_cancel_function*, Poll*, Wait*, void*, MPI_Request*);

// Null if the MPI has none.
StartPolled start_polled();

// Whether a poll that returns to `site` was made by MPI_Wait or MPI_Test, rather than by a call on
// an array of requests. MPICH does not say, so this finds out where those two poll from.
bool polls_one_request(const void* site);

}  // namespace gpuio
