// One transfer of each kind, which can be repeated from the same state and checked through POSIX.
#ifndef GPUIO_TEST_MPI_SWEEP_TRANSFER_H_
#define GPUIO_TEST_MPI_SWEEP_TRANSFER_H_

#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"
#include "mpi/model/view.h"

namespace suite {

struct TransferKind {
  enum Shape { kPlain, kStrided, kScattered };
  enum Mode { kNative, kAtomic, kExternal32 };

  std::string name;
  std::string call;  // With "*" for "write" or "read".
  std::string path;  // In the statistics of a write.
  Hints hints = {};
  Shape memory = kPlain;
  Shape file = kPlain;
  Mode mode = kNative;
  int bytes = 16 * kKiB;  // More only with plain shapes.

  bool defers() const {
    return hints.count("gpuio_write_behind") + hints.count("gpuio_snapshot") > 0;
  }
};

// Those that this GPU and this number of ranks can run: collectives need several, the rest one.
std::vector<TransferKind> transfer_kinds();
TransferKind transfer_kind(const std::string& name);

// Every method is collective.
class RepeatedTransfer {
 public:
  RepeatedTransfer(const TransferKind& kind, bool writes);

  const Call& call() const { return call_; }
  bool defers() const { return kind_.defers(); }
  const std::string& path() const { return scratch_.path(); }

  // These return the MPI's code.
  int open(const Hints& more = {});
  int set_view();
  int perform();
  int sync() { return MPI_File_sync(file_); }
  int close() { return MPI_File_close(&file_); }

  // Puts the old bytes back in the file and the buffer.
  void restore();
  void expect_done() const;
  // Each byte is the old or the new one.
  void expect_nothing_stale() const;

 private:
  View view_of(int member) const;

  TransferKind kind_;
  const Call& call_;
  Type type_;
  View view_;
  Bytes old_file_;
  Bytes new_file_;
  Bytes old_memory_;
  Bytes new_memory_;
  std::unique_ptr<Buffer> buffer_;
  Scratch scratch_;
  MPI_File file_ = MPI_FILE_NULL;
  MPI_Count moved_ = 0;
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_SWEEP_TRANSFER_H_
