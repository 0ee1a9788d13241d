// Which bytes of a file or a buffer an access touches.
#ifndef GPUIO_TEST_MPI_MODEL_VIEW_H_
#define GPUIO_TEST_MPI_MODEL_VIEW_H_

#include "mpi/harness/bytes.h"
#include "mpi/model/type.h"

namespace suite {

struct View {
  int64_t displacement = 0;
  Type etype = MPI_BYTE;
  Type filetype = MPI_BYTE;

  // Where `bytes` of data go from `offset` etypes on, in order.
  Pieces locate(int64_t offset, int64_t bytes) const;
};

// One block in every ranks() of them, starting with the owner's.
View interleaved_view(int owner, int block_bytes);

// Offsets in the pieces count from index `origin` of the image.
Bytes gather(const Bytes& image, int64_t origin, const Pieces& pieces);
// Stops where the data ends.
void scatter(const Bytes& data, Bytes& image, int64_t origin, const Pieces& pieces);

// Converts between native and external32 packed data, for types as wide in one as in the other.
Bytes swap_byte_order(Bytes data, const Pieces& elements);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_MODEL_VIEW_H_
