#pragma once

#include "independent/job.hpp"
#include "policy/route.hpp"
#include "store/io_queue.hpp"

namespace gpuio {

// Moves a slot of the job with the MPI's independent calls, for an IoQueue of depth zero.
IoQueue::Request request_to_mpi(File& file, const Job& job, Route::Store store);

}  // namespace gpuio
