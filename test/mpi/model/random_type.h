// Random nested datatypes of every constructor.
#ifndef GPUIO_TEST_MPI_MODEL_RANDOM_TYPE_H_
#define GPUIO_TEST_MPI_MODEL_RANDOM_TYPE_H_

#include "mpi/model/dice.h"
#include "mpi/model/type.h"

namespace suite {

enum class Use {
  kSource,       // Any memory type.
  kDestination,  // One whose elements do not overlap.
  kFiletype,     // Ascending, from zero or above, with holes of whole etypes.
  kStockMemory,  // One that stock ROMIO does not mishandle in a host buffer.
};

constexpr int kMostInstances = 4;

// Not empty, at most a few hundred elements, and fit for the use at any count up to
// kMostInstances. A filetype has one leaf, its etype.
Type random_type(Dice& dice, Use use, const std::vector<Type>& leaves, int depth);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_MODEL_RANDOM_TYPE_H_
