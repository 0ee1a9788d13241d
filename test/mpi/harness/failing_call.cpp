#include "mpi/harness/failing_call.h"

#include <utility>

#include "mpi/harness/expect.h"

namespace suite {
namespace {

// Neither occurs in new_data().
constexpr unsigned char kInFile = 0xf1;
constexpr unsigned char kStale = 0xf2;

std::vector<int> handled;

void record_error(MPI_File*, int* code, ...) { handled.push_back(*code); }

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

Bytes new_data() {
  Bytes data = noise(FailingCall::kBytes, 1);
  for (unsigned char& byte : data) byte = 1 + byte % 127;
  return data;
}

Hints several_chunks(Hints hints = {}) {
  hints.merge(chunks_of(FailingCall::kBytes / 4));
  return hints;
}

void leave_stale_bounce_buffers() {
  const auto buffer = buffer_holding(Bytes(FailingCall::kBytes, kStale));
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch, several_chunks());
  for (const Call& call : calls_named({"write_at", "write_shared"})) {
    SUITE_MPI(perform(call, {file, 0, buffer->data(), FailingCall::kBytes, MPI_BYTE}).error);
  }
}

size_t neither(const Bytes& bytes, const Bytes& data) {
  size_t count = 0;
  for (size_t at = 0; at < bytes.size(); ++at)
    count += bytes[at] != kInFile && bytes[at] != data[at];
  return count;
}

}  // namespace

FailingCall::FailingCall(const Call& call, Arrangement arrangement, MPI_Comm comm, Hints hints)
    : call_(call),
      in_memory_(new_data()),
      buffer_(buffer_holding(in_memory_)),
      scratch_(Bytes(size_t{kBytes} * size_of(comm), kInFile), comm),
      file_(scratch_, several_chunks(std::move(hints))) {
  MPI_Comm_rank(comm, &member_);
  if (arrangement == Arrangement::kInterleaved) {
    view_ = interleaved_view(member_, 512);
  } else {
    offset_ = MPI_Offset{kBytes} * member_;
  }
  SUITE_MPI(MPI_File_set_view(file_, view_.displacement, MPI_BYTE, view_.filetype.handle(),
                              "native", MPI_INFO_NULL));
  seek_for(call_, file_, call_.shared() ? 0 : offset_);
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  SUITE_MPI(MPI_File_create_errhandler(record_error, &handler));
  SUITE_MPI(MPI_File_set_errhandler(file_, handler));
  SUITE_MPI(MPI_Errhandler_free(&handler));
  leave_stale_bounce_buffers();
}

Outcome FailingCall::perform(void* buffer, MPI_Count count, MPI_Datatype type) {
  handled.clear();
  return suite::perform(call_, {file_, offset_, buffer, count, type});
}

void FailingCall::expect_reported(const Outcome& outcome) const {
  EXPECT_NE(outcome.error, MPI_SUCCESS);
  EXPECT_EQ(handled.size(), 1U) << "calls of the file's error handler";
  for (const int code : handled) EXPECT_EQ(error_class(code), error_class(outcome.error));
  if (call_.completion == Completion::kBlocking) {
    // MPICH 5 wraps the code that a driver has put in the status.
    EXPECT_EQ(error_class(outcome.status.MPI_ERROR), error_class(outcome.error));
  }
}

Bytes FailingCall::part_of_file() const {
  return gather(scratch_.contents(), 0, view_.locate(offset_, kBytes));
}

void FailingCall::expect_nothing_stale() const {
  MPI_Barrier(scratch_.comm());
  EXPECT_EQ(neither(part_of_file(), in_memory_), 0U) << "stale bytes in the file";
  EXPECT_EQ(neither(contents(*buffer_), in_memory_), 0U) << "stale bytes in the buffer";
}

void FailingCall::expect_recovery() {
  MPI_Barrier(scratch_.comm());
  seek_for(call_, file_, call_.shared() ? 0 : offset_);
  EXPECT_MPI_SUCCESS(perform().error);
  EXPECT_TRUE(handled.empty());
  file_.close();
  const Bytes expected = call_.writes ? in_memory_ : Bytes(kBytes, kInFile);
  EXPECT_BYTES(part_of_file(), expected);
  EXPECT_BYTES(contents(*buffer_), expected);
}

}  // namespace suite
