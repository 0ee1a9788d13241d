// A History that follows from the seed, the ranks, their nodes and the level of threads.
#ifndef GPUIO_TEST_MPI_HARNESS_RANDOM_HISTORY_H_
#define GPUIO_TEST_MPI_HARNESS_RANDOM_HISTORY_H_

#include "mpi/harness/history.h"

namespace suite {

// With `clients`, it is for a real file system with those locks, on which each rank has a cache of
// its own that only closing the file makes coherent.
History random_history(uint64_t seed, std::optional<StripedFs::Locks> clients = {});

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_RANDOM_HISTORY_H_
