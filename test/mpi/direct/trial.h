// One large call on every rank, checked through POSIX, and the statistics that it leaves.
#ifndef GPUIO_TEST_MPI_DIRECT_TRIAL_H_
#define GPUIO_TEST_MPI_DIRECT_TRIAL_H_

#include <functional>
#include <optional>

#include "mpi/harness/summary.h"

namespace suite {

// The ranks' parts follow each other in the file, so by default neighbours share a block.
struct Trial {
  Hints hints;
  std::string call = "write_at";
  int64_t start = 1234;  // Of rank 0's part.
  int bytes = kMiB + 5001;
  Memory memory = Memory::kDevice;
  std::optional<int64_t> file_size = {};  // Before the call. By default a little past the parts.
  // Just before and after the call.
  std::function<void(MPI_File, const Scratch&)> before = {};
  std::function<void(MPI_File)> after = {};

  // Collective. Checks the count and every byte of the file and the buffer.
  Summary run() const;
  // Collective. Gives the error class of a call that is to fail.
  int failure() const;

  // Of the parts that lie before `end`, the bytes in whole pages.
  int64_t aligned_bytes(int64_t end = INT64_MAX) const;
};

// Why no fast path can serve $TMPDIR, or "". Collective.
std::string why_no_direct_io();

// A write stores what a kernel on the default stream leaves, and the kernel does not overwrite what
// a read brings.
Summary expect_after_kernel(const Hints& hints, const std::string& call);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_DIRECT_TRIAL_H_
