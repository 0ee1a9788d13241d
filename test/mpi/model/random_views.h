// Random ways of sharing a file among the ranks, in which no byte has two owners.
#ifndef GPUIO_TEST_MPI_MODEL_RANDOM_VIEWS_H_
#define GPUIO_TEST_MPI_MODEL_RANDOM_VIEWS_H_

#include "mpi/model/dice.h"
#include "mpi/model/view.h"

namespace suite {

struct Share {
  View view;
  int bytes;  // How much of the view is this rank's.
};

// One for each rank. Together they reach about `span` bytes into the file.
std::vector<Share> random_shares(Dice& dice, int span);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_MODEL_RANDOM_VIEWS_H_
