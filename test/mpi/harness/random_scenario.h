// A Scenario that follows from the seed and the number of ranks alone.
#ifndef GPUIO_TEST_MPI_HARNESS_RANDOM_SCENARIO_H_
#define GPUIO_TEST_MPI_HARNESS_RANDOM_SCENARIO_H_

#include "mpi/harness/scenario.h"

namespace suite {

Scenario random_scenario(const Call& call, uint64_t seed);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_RANDOM_SCENARIO_H_
