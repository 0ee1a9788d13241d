// What the mirror needs to know of a datatype, and to do with one.
#ifndef GPUIO_TEST_MIRROR_DATATYPES_H_
#define GPUIO_TEST_MIRROR_DATATYPES_H_

#include <mpi.h>

#include <memory>

namespace mirror {

// Committed, and freed with its last owner.
using Type = std::shared_ptr<const MPI_Datatype>;

// The bytes that some items reach: `size` of them, within `span` bytes from displacement `low`.
struct Reach {
  MPI_Count low;
  MPI_Count span;
  MPI_Count size;
};

Reach reach_of(MPI_Count count, MPI_Datatype type);

// The items as one, moved so that its lowest byte has displacement zero.
Type from_lowest_byte(MPI_Count count, MPI_Datatype type);

// The same scalars in the same order, one after the other.
Type compacted(MPI_Datatype type);

// Copies one item between host buffers, and touches no gap of either.
void copy_item(const void* from, MPI_Datatype from_type, void* to, MPI_Datatype to_type);

}  // namespace mirror

#endif  // GPUIO_TEST_MIRROR_DATATYPES_H_
