// libmirror.so turns an MPI-IO program with host buffers into a test of device buffers. Put it
// first in LD_PRELOAD.
//
//   TEST_GPU            the vendor: cuda, ze or any. With "any" and no GPU, the exit status is 77.
//   TEST_MIRROR_REPORT  a file, to which each process that mirrored a call adds a line at its
//                       exit: how many it mirrored.
#ifndef GPUIO_TEST_MIRROR_MIRROR_H_
#define GPUIO_TEST_MIRROR_MIRROR_H_

#include "mpi/gpu/gpu.h"
#include "mpi/mirror/datatypes.h"

namespace mirror {

enum class Direction { kRead, kWrite };

struct Items {
  void* buffer;
  MPI_Count count;
  MPI_Datatype type;
};

// One call's buffer, in device memory.
class Mirror {
 public:
  // False if there is no data, or if the arguments are for the MPI to refuse.
  static bool suits(const Items& host);

  // Uploads for a read too, which may end early and leave the rest as it was.
  Mirror(Direction direction, const Items& host);

  const Items& items() const { return items_; }
  // After a read, copies back what the datatype reaches.
  void finish() const;

 private:
  Direction direction_;
  void* lowest_byte_;
  Type host_layout_;  // Null if there are no gaps.
  Type device_layout_;
  std::unique_ptr<suite::Buffer> device_;
  Items items_;
};

// Ends the process if there is none.
void start_gpu();

}  // namespace mirror

#endif  // GPUIO_TEST_MIRROR_MIRROR_H_
