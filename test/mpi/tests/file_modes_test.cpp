// Open modes, and what chunking must not reveal to other ranks.
#include <unistd.h>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

bool uniform(const Bytes& bytes) {
  return !bytes.empty() && bytes == Bytes(bytes.size(), bytes[0]);
}

void check_four_bytes_a_rank(const Call& call, const Hints& hints) {
  const Bytes all = noise(size_t{4} * ranks(), 1);
  const MPI_Offset offset = MPI_Offset{4} * rank();
  const auto buffer = buffer_holding(gather(all, 0, {{offset, 4}}));
  const Scratch scratch;
  if (rank() == 0) unlink(scratch.path().c_str());
  barrier();
  File file(scratch, hints, MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_EXCL);
  EXPECT_EQ(perform(call, {file, offset, buffer->data(), 4, MPI_BYTE}).status.MPI_ERROR,
            MPI_SUCCESS);
  file.close();
  EXPECT_BYTES(scratch.contents(), all);
}

TEST(FileModes, FourBytesIntoANewWriteOnlyFile) {
  check_four_bytes_a_rank(call_named("write_at"), {});
  check_four_bytes_a_rank(call_named("write_at_all"), {{"romio_cb_write", "disable"}});
}

TEST(FileModes, AppendPlacesOnlyTheFirstPointer) {
  const auto buffer = buffer_holding({7, 8});
  const Scratch scratch({1, 2, 3}, MPI_COMM_SELF);
  File file(scratch, {}, MPI_MODE_WRONLY | MPI_MODE_APPEND);
  EXPECT_MPI_SUCCESS(perform(call_named("write"), {file, 0, buffer->data(), 2, MPI_BYTE}).error);
  EXPECT_MPI_SUCCESS(perform(call_named("write_at"), {file, 0, buffer->data(), 1, MPI_BYTE}).error);
  file.close();
  EXPECT_BYTES(scratch.contents(), {7, 2, 3, 7, 8});
}

TEST(FileModes, HostAndDeviceCallsShareThePointerAndFollowANewView) {
  const auto device = buffer_holding({1, 2});
  const auto host = buffer_holding({3, 4}, Memory::kHost);
  const Scratch scratch(Bytes(12, 0), MPI_COMM_SELF);
  File file(scratch);
  const auto write = [&](const Buffer& buffer) {
    EXPECT_MPI_SUCCESS(perform(call_named("write"), {file, 0, buffer.data(), 2, MPI_BYTE}).error);
  };
  write(*device);
  write(*host);
  write(*device);
  SUITE_MPI(MPI_File_set_view(file, 7, MPI_BYTE, make.resized(MPI_BYTE, 0, 3).handle(), "native",
                              MPI_INFO_NULL));
  write(*device);
  file.close();
  EXPECT_BYTES(scratch.contents(), {1, 2, 3, 4, 1, 2, 0, 1, 0, 0, 2, 0});
}

TEST(FileModes, SequentialFilesTakeSharedAndOrderedCalls) {
  constexpr int kBytes = 3000;
  const Bytes all = noise(size_t{kBytes} * ranks(), 1);
  const Bytes mine = gather(all, 0, {{int64_t{kBytes} * rank(), kBytes}});
  for (const Call& call : calls_where([](const Call& call) { return call.shared(); })) {
    SCOPED_TRACE(call.name);
    const auto buffer = buffer_holding(call.writes ? mine : Bytes(kBytes));
    const Scratch scratch(call.writes ? Bytes() : all);
    File file(scratch, chunks_of(1000),
              MPI_MODE_SEQUENTIAL | (call.writes ? MPI_MODE_WRONLY : MPI_MODE_RDONLY));
    for (int turn = 0; turn < ranks(); ++turn) {
      if (turn == (call.collective ? 0 : rank())) {
        EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
      }
      barrier();
    }
    file.close();
    EXPECT_BYTES(contents(*buffer), mine);
    EXPECT_BYTES(scratch.contents(), all);
  }
}

TEST(FileModes, ConcurrentSharedWritesStayWhole) {
  constexpr int kBytes = 20'000;
  constexpr int kRecords = 20;
  for (const Call& call : calls_named({"write_shared", "iwrite_shared"})) {
    SCOPED_TRACE(call.name);
    const auto buffer = buffer_holding(Bytes(kBytes, 1 + rank()));
    const Scratch scratch;
    File file(scratch, chunks_of(1000));
    for (int i = 0; i < kRecords; ++i)
      EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
    file.close();
    EXPECT_EQ(scratch.size(), size_t{kBytes} * kRecords * ranks());
    int mine = 0;
    for (size_t at = 0; at < scratch.size(); at += kBytes)
      mine += scratch.read(at, kBytes) == Bytes(kBytes, 1 + rank());
    EXPECT_EQ(mine, kRecords);
  }
}

TEST(FileModes, AtomicAccessesNeverSeeHalfAWrite) {
  SKIP_ON_ONE_RANK();
  constexpr int kBytes = 100'000;
  constexpr int kRounds = 40;
  for (const View& view : {View{}, interleaved_view(0, 5000)}) {
    const auto buffer = allocate(Memory::kDevice, kBytes);
    const Scratch scratch(Bytes(size_t{kBytes} * ranks(), 0));
    File file(scratch, chunks_of(1000));
    SUITE_MPI(
        MPI_File_set_view(file, 0, MPI_BYTE, view.filetype.handle(), "native", MPI_INFO_NULL));
    SUITE_MPI(MPI_File_set_atomicity(file, 1));
    int torn = 0;
    for (int round = 0; round < kRounds; ++round) {
      buffer->upload(0, Bytes(kBytes, round * ranks() + rank()).data(), kBytes);
      for (const Call& call : calls_named({"write_at", "read_at"})) {
        EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
      }
      torn += !uniform(contents(*buffer));
    }
    file.close();
    EXPECT_EQ(torn, 0);
    EXPECT_TRUE(uniform(gather(scratch.contents(), 0, view.locate(0, kBytes))));
  }
}

}  // namespace
}  // namespace suite
