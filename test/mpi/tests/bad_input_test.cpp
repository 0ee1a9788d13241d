// Calls that must be refused before any byte moves.
#include <set>

#include "mpi/harness/expect.h"
#include "mpi/harness/failing_call.h"

namespace suite {
namespace {

void expect_overrun_refused(const Call& call, const Buffer& buffer, int64_t start, int count,
                            const Type& type) {
  SCOPED_TRACE(call.name + " of " + type.text());
  FailingCall attempt(call, Arrangement::kApart, MPI_COMM_SELF);
  const Bytes old_file = attempt.scratch().contents();
  const Bytes old_buffer = contents(buffer);
  const Outcome outcome = attempt.perform(buffer.data() + start, count, type.handle());
  EXPECT_EQ(error_class(outcome.error), MPI_ERR_BUFFER) << error_string(outcome.error);
  attempt.expect_reported(outcome);
  EXPECT_BYTES(attempt.scratch().contents(), old_file);
  EXPECT_BYTES(contents(buffer), old_buffer);
  EXPECT_EQ(call.shared() ? attempt.file().shared_position() : attempt.file().position(), 0);
  attempt.expect_recovery();
}

TEST(BadInput, EveryCallRefusesAnOverrunOfOneByte) {
  const auto buffer = buffer_holding(noise(50'000, 1));
  for (const Call& call : all_calls()) expect_overrun_refused(call, *buffer, 0, 50'001, MPI_BYTE);
}

TEST(BadInput, AnOverrunIsFoundInEveryShape) {
  const auto buffer = buffer_holding(noise(50'000, 1));
  for (const Call& call : calls_named({"write", "read"})) {
    expect_overrun_refused(call, *buffer, 49'996, 1, MPI_DOUBLE);
    expect_overrun_refused(call, *buffer, 0, 1, make.vector(51, 100, 999, MPI_BYTE));
    expect_overrun_refused(call, *buffer, 0, 6,
                           make.resized(make.contiguous(1000, MPI_INT), 0, 9500));
  }
}

class Overrun : public testing::TestWithParam<Memory> {};

TEST_P(Overrun, IsRefused) {
  SKIP_WITHOUT(GetParam());
  const auto buffer = buffer_holding(noise(3 * kMiB, 1), GetParam());
  for (const Call& call : calls_named({"write", "read"})) {
    expect_overrun_refused(call, *buffer, 8, static_cast<int>(buffer->size()), MPI_BYTE);
  }
}

INSTANTIATE_TEST_SUITE_P(, Overrun,
                         testing::Values(Memory::kManaged, Memory::kPool, Memory::kVirtual,
                                         Memory::kOtherContext),
                         [](const auto& info) { return name_of(info.param); });

TEST(BadInput, OneRanksOverrunFailsTheCollective) {
  SKIP_ON_ONE_RANK();
  const auto small = allocate(Memory::kDevice, FailingCall::kBytes - 1);
  const bool guilty = rank() == ranks() - 1;
  for (const Call& call : calls_where([](const Call& call) { return call.collective; })) {
    SCOPED_TRACE(call.name);
    FailingCall attempt(call, call.shared() ? Arrangement::kApart : Arrangement::kInterleaved);
    const Bytes old_file = attempt.scratch().contents();
    barrier();
    const Outcome outcome =
        guilty ? attempt.perform(small->data(), FailingCall::kBytes, MPI_BYTE) : attempt.perform();
    if (guilty) {
      EXPECT_EQ(error_class(outcome.error), MPI_ERR_BUFFER);
    }
    // A nonblocking collective has no agreement, so the other ranks need only return.
    if (guilty || !call.nonblocking()) attempt.expect_reported(outcome);
    if (!call.nonblocking()) {
      EXPECT_BYTES(attempt.scratch().contents(), old_file);
    }
    attempt.expect_recovery();
  }
}

void expect_refusal(const Call& call, int mode, Arguments arguments, const std::set<int>& classes) {
  SCOPED_TRACE(call.name);
  const Scratch scratch(noise(64, 0), MPI_COMM_SELF);
  const auto buffer = buffer_holding(noise(64, 1));
  const File file(scratch, {}, mode);
  arguments.file = file;
  arguments.buffer = buffer->data();
  const Outcome outcome = perform(call, arguments);
  EXPECT_EQ(classes.count(error_class(outcome.error)), 1U) << error_string(outcome.error);
  if (call.completion == Completion::kBlocking) {
    EXPECT_EQ(error_class(outcome.status.MPI_ERROR), error_class(outcome.error));
  }
  EXPECT_BYTES(contents(*buffer), noise(64, 1));
  EXPECT_BYTES(scratch.contents(), noise(64, 0));
}

TEST(BadInput, OrdinaryMistakesGetTheUsualErrors) {
  for (const Call& call : calls_named(
           {"write_at", "read_at", "write_at_all", "read_at_all", "iwrite_at", "iread_at"})) {
    const Arguments valid{MPI_FILE_NULL, 0, nullptr, 4, MPI_INT};
    const int one_way = call.writes ? MPI_MODE_WRONLY : MPI_MODE_RDONLY;
    const int other_way = call.writes ? MPI_MODE_RDONLY : MPI_MODE_WRONLY;
    expect_refusal(call, other_way, valid, {MPI_ERR_READ_ONLY, MPI_ERR_ACCESS});
    expect_refusal(call, one_way | MPI_MODE_SEQUENTIAL, valid, {MPI_ERR_UNSUPPORTED_OPERATION});
    expect_refusal(call, one_way, {MPI_FILE_NULL, -1, nullptr, 4, MPI_INT}, {MPI_ERR_ARG});
    expect_refusal(call, one_way, {MPI_FILE_NULL, 0, nullptr, -1, MPI_INT}, {MPI_ERR_COUNT});
    expect_refusal(call, one_way, {MPI_FILE_NULL, 0, nullptr, 4, MPI_DATATYPE_NULL},
                   {MPI_ERR_TYPE});
  }
}

}  // namespace
}  // namespace suite
