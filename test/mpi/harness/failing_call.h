// A file on which a call is expected to fail, and what every failure must look like.
#ifndef GPUIO_TEST_MPI_HARNESS_FAILING_CALL_H_
#define GPUIO_TEST_MPI_HARNESS_FAILING_CALL_H_

#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"
#include "mpi/model/view.h"

namespace suite {

enum class Arrangement { kApart, kInterleaved };

// Each rank has kBytes of new data and its own part of the file, which holds other values.
class FailingCall {
 public:
  static constexpr int kBytes = 64 * kKiB;

  FailingCall(const Call& call, Arrangement arrangement, MPI_Comm comm = MPI_COMM_WORLD,
              Hints hints = {});

  const Scratch& scratch() const { return scratch_; }
  const File& file() const { return file_; }
  MPI_Offset offset() const { return offset_; }

  Outcome perform(void* buffer, MPI_Count count, MPI_Datatype type);
  Outcome perform() { return perform(buffer_->data(), kBytes, MPI_BYTE); }
  int sync() { return MPI_File_sync(file_); }
  void close() { file_.close(); }

  // The error went once through the file's handler, and into a blocking call's status.
  void expect_reported(const Outcome& outcome) const;
  // Each byte of this rank's part of the file and of its buffer is the old or the new one.
  void expect_nothing_stale() const;
  // Collective: the same call now succeeds on the same handle.
  void expect_recovery();

 private:
  Bytes part_of_file() const;

  Call call_;
  int member_ = 0;
  View view_;
  MPI_Offset offset_ = 0;
  Bytes in_memory_;
  std::unique_ptr<Buffer> buffer_;
  Scratch scratch_;
  File file_;
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_FAILING_CALL_H_
