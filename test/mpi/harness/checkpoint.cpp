#include "mpi/harness/checkpoint.h"

#include "mpi/harness/expect.h"

namespace suite {
namespace {

Pieces pieces_of_all(int bytes, const Checkpoint::Views& views) {
  Pieces all;
  for (int owner = 0; owner < ranks(); ++owner) {
    const Pieces own = views(owner).locate(0, bytes);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

Bytes overwritten(Bytes file, const Pieces& pieces) {
  scatter(gather(noise(file.size(), 1), 0, pieces), file, 0, pieces);
  return file;
}

}  // namespace

Checkpoint::Checkpoint(int bytes, const Views& views, Memory memory)
    : bytes_(bytes),
      view_(views(rank())),
      own_(view_.locate(0, bytes)),
      all_(pieces_of_all(bytes, views)),
      old_file_(noise(hull(all_).offset + hull(all_).bytes, 0)),
      new_file_(overwritten(old_file_, all_)),
      buffer_(allocate(memory, bytes)),
      scratch_(old_file_) {}

void Checkpoint::open(const Hints& hints, int mode, const std::string& name) {
  file_.emplace(scratch_.comm(), name.empty() ? scratch_.path() : name, hints, mode);
  file_->set_view(view_);
}

Outcome Checkpoint::perform(const Call& call) {
  return suite::perform(call, {file(), 0, buffer_->data(), bytes_, MPI_BYTE});
}

void Checkpoint::write(const std::string& call) {
  prepare(call_named(call));
  const Outcome outcome = perform(call_named(call));
  EXPECT_MPI_SUCCESS(outcome.error);
  EXPECT_EQ(outcome.bytes(), bytes_);
  barrier();
}

void Checkpoint::read(const std::string& call) {
  prepare(call_named(call));
  const Outcome outcome = perform(call_named(call));
  EXPECT_MPI_SUCCESS(outcome.error);
  EXPECT_EQ(outcome.bytes(), bytes_);
  expect_buffer();
}

void Checkpoint::prepare(const Call& call) {
  buffer_->upload(0, (call.writes ? gather(new_file_, 0, own_) : Bytes(bytes_)).data(), bytes_);
  written_ = written_ || call.writes;
}

Transfer Checkpoint::start(const Call& call, int part, int parts) {
  const int64_t begin = int64_t{bytes_} * part / parts;
  const int64_t end = int64_t{bytes_} * (part + 1) / parts;
  return {call, {file(), begin, buffer_->data() + begin, end - begin, MPI_BYTE}};
}

void Checkpoint::expect_buffer() const {
  EXPECT_BYTES(contents(*buffer_), gather(written_ ? new_file_ : old_file_, 0, own_));
}

void Checkpoint::expect_file() const {
  EXPECT_BYTES(scratch_.contents(), written_ ? new_file_ : old_file_);
  barrier();
}

}  // namespace suite
