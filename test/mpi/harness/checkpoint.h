// A collective write or read in steps, for tests that act or look in between.
#ifndef GPUIO_TEST_MPI_HARNESS_CHECKPOINT_H_
#define GPUIO_TEST_MPI_HARNESS_CHECKPOINT_H_

#include <functional>
#include <optional>

#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"
#include "mpi/model/view.h"

namespace suite {

// A byte's new value follows from its place in the file, so ranks may write the same bytes.
// Everything here is collective.
class Checkpoint {
 public:
  using Views = std::function<View(int owner)>;
  static View blocks_in_turn(int owner) { return interleaved_view(owner, 512); }

  // Each rank has `bytes` of contiguous memory.
  explicit Checkpoint(int bytes = 96 * kKiB, const Views& views = blocks_in_turn,
                      Memory memory = Memory::kDevice);

  const Scratch& scratch() const { return scratch_; }
  Buffer& buffer() { return *buffer_; }
  File& file() { return file_.value(); }

  // By default under the scratch file's own name.
  void open(const Hints& hints, int mode = MPI_MODE_RDWR, const std::string& name = {});
  Outcome perform(const Call& call);

  void write(const std::string& call = "write_at_all");
  // Expects what the file should hold by now.
  void read(const std::string& call = "read_at_all");

  // The same in steps, which are not collective unless the call is. prepare() fills the buffer for
  // a write, or clears it for a read. start() moves one of `parts` equal parts.
  void prepare(const Call& call);
  Transfer start(const Call& call, int part = 0, int parts = 1);
  void expect_buffer() const;

  // The same of every byte of the file, through POSIX.
  void expect_file() const;

 private:
  int bytes_;
  View view_;
  Pieces own_;
  Pieces all_;
  Bytes old_file_;
  Bytes new_file_;
  bool written_ = false;
  std::unique_ptr<Buffer> buffer_;
  Scratch scratch_;
  std::optional<File> file_;
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_CHECKPOINT_H_
