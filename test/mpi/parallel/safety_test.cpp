// No call loses a byte, hangs or hides a failure, whatever the file system's locks and caches do.
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file_spy.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/striped_mount.h"

namespace suite {
namespace {

View pages_in_turn(int owner) { return interleaved_view(owner, 4 * kKiB); }

StripedFs with_jitter(StripedFs model) {
  model.jitter_us = 300;
  return model;
}

// To rewrite a hole one must read it, so a write that reads nothing cannot lose a peer's bytes.
void check_without_reading(const StripedMount& mount, const Scenario& scenario) {
  EXPECT_EQ(mount.count([&] { check(scenario); }).reads, 0) << scenario.text();
}

TEST(Safety, NonblockingCollectivesSurviveLocksOfEachNode) {
  const StripedMount mount;
  for (const auto kind : {StripedFs::kFuse, StripedFs::kLustre, StripedFs::kGpfs}) {
    SCOPED_TRACE(name_of(kind));
    mount.change_to(with_jitter(instant(kind, StripedFs::kOfEachNode)));
    const Part part{opaque_block(512 * kKiB), 1};
    check_without_reading(mount, interleaved(call_named("iwrite_at_all"), part, 4 * kKiB));
  }
}

TEST(Safety, ARankWritesTheHoleInAPeersNarrowPieces) {
  SKIP_ON_ONE_RANK();
  constexpr int kPieces = 512;
  constexpr int64_t kSide = int64_t{16} * kPieces;
  constexpr int kHole = 64 * kKiB;
  const Type side = make.hvector(kPieces, 1, 16, opaque_block(8));
  std::vector<Part> parts(ranks());
  parts[0] = {opaque_block(kHole), 1, Memory::kDevice, View{kSide}};
  parts[1] = {opaque_block(16 * kPieces), 1, Memory::kDevice,
              View{0, MPI_BYTE, make.hvector(2, 1, kSide + kHole, side)}};
  const StripedMount mount;
  for (const auto kind : {StripedFs::kLustre, StripedFs::kFuse, StripedFs::kLocal}) {
    SCOPED_TRACE(name_of(kind));
    mount.change_to(instant(kind));
    for (const char* background : {"true", "false"}) {
      check_without_reading(
          mount, {call_named("iwrite_at_all"), parts, {{"gpuio_background", background}}});
    }
  }
}

TEST(Safety, RanksThatInterleaveNeedNotBeNeighbours) {
  SKIP_IF(ranks() != 3, "needs three ranks");
  constexpr int kEach = 256 * kKiB;
  const Type blocks = make.resized(opaque_block(64), 0, 128);
  const std::vector<Part> parts{
      {opaque_block(kEach), 1, Memory::kDevice, View{0, MPI_BYTE, blocks}},
      {opaque_block(kEach), 1, Memory::kDevice, View{2 * kEach}},
      {opaque_block(kEach), 1, Memory::kDevice, View{64, MPI_BYTE, blocks}}};
  const StripedMount mount;
  mount.change_to(instant(StripedFs::kFuse, StripedFs::kOfEachNode));
  check_without_reading(mount, {call_named("write_at_all"), parts, chunks_of(64 * kKiB)});
}

TEST(Safety, CollectivesNeedNoLocks) {
  const StripedMount mount;
  for (const auto kind : {StripedFs::kLustre, StripedFs::kGpfs, StripedFs::kFuse}) {
    SCOPED_TRACE(name_of(kind));
    mount.change_to(instant(kind, StripedFs::kRefused));
    for (const Call& call :
         calls_named({"iwrite_all", "write_all", "write_all_begin", "iread_all"})) {
      for (const char* background : {"true", "false"}) {
        const Hints hints{{"gpuio_background", background}};
        check(interleaved(call, {opaque_block(16 * kKiB), 1}, 64, hints));
        // Each rank's pieces have gaps, but the ranks do not interleave.
        const View gaps{0, MPI_BYTE, make.resized(opaque_block(64), 0, 100)};
        check(in_rank_order(call, {opaque_block(16 * kKiB), 1, Memory::kDevice, gaps}, hints));
      }
    }
  }
}

TEST(Safety, AHostRankNeedsNoLocksBesideADeviceRank) {
  SKIP_ON_ONE_RANK();
  constexpr int kEach = 16 * kKiB;
  const View gaps{0, MPI_BYTE, make.resized(opaque_block(64), 0, 100)};
  std::vector<Part> parts(ranks());
  parts[0] = {opaque_block(kEach), 1, Memory::kHost, gaps};
  parts[1] = {opaque_block(kEach), 1, Memory::kDevice, View{2 * kEach}};
  const StripedMount mount(instant(StripedFs::kFuse, StripedFs::kRefused));
  for (const Call& call :
       calls_named({"write_at_all", "write_all", "write_all_begin", "iwrite_at_all"})) {
    check({call, parts});
  }
}

// These two mean most on two clients of a real file system, which have caches of their own.
TEST(AnyFileSystem, InterleavedWritesAllArrive) {
  for (const Call& call : calls_named({"iwrite_at_all", "write_at_all_begin", "write_at_all"}))
    check(interleaved(call, {opaque_block(512 * kKiB), 1}, 4 * kKiB));
}

TEST(AnyFileSystem, ARankReadsItsOwnBlocksBackWithNoSync) {
  constexpr int kBytes = 512 * kKiB;
  const Bytes data = noise(kBytes, 1 + rank());
  for (const char* write : {"write_at_all", "iwrite_at_all"}) {
    for (const char* read : {"read_at_all", "iread_at_all", "read_at"}) {
      SCOPED_TRACE(std::string(write) + ", " + read);
      const Scratch scratch;
      const File file(scratch);
      const View view = pages_in_turn(rank());
      file.set_view(view);
      const auto source = buffer_holding(data);
      const auto target = buffer_holding(Bytes(kBytes));
      EXPECT_MPI_SUCCESS(
          perform(call_named(write), {file, 0, source->data(), kBytes, MPI_BYTE}).error);
      const Outcome outcome =
          perform(call_named(read), {file, 0, target->data(), kBytes, MPI_BYTE});
      EXPECT_MPI_SUCCESS(outcome.error);
      EXPECT_EQ(outcome.bytes(), kBytes);
      EXPECT_BYTES(contents(*target), data);
    }
  }
}

TEST(Safety, ALostWriteFailsTheClose) {
  constexpr int kBytes = 2 * kMiB;
  const auto buffer = buffer_holding(noise(kBytes, 1));
  const StripedMount mount;
  for (const auto kind : {StripedFs::kLustre, StripedFs::kLocal}) {
    for (const Call& call :
         calls_named({"write_at", "iwrite_at", "write_at_all", "iwrite_at_all"})) {
      SCOPED_TRACE(name_of(kind) + (", " + call.name));
      StripedFs model = instant(kind);
      model.fails_first_close = true;
      mount.change_to(model);
      const Scratch scratch;
      File file(scratch);
      const View view = call.collective ? pages_in_turn(rank()) : View{int64_t{kBytes} * rank()};
      file.set_view(view);
      const StripedFsReport report = mount.count([&] {
        EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
      });
      EXPECT_GE(count_ranks(file.try_to_close() != MPI_SUCCESS), report.writers);
      EXPECT_GT(report.writers, 0);
    }
  }
}

TEST(Safety, AWriteCompletesUnderTheProgramsOwnLock) {
  Checkpoint checkpoint(96 * kKiB, pages_in_turn);
  checkpoint.open({});
  const int own = open(checkpoint.scratch().path().c_str(), O_RDWR);
  const Call& call = call_named("iwrite_at");
  checkpoint.prepare(call);
  for (int turn = 0; turn < ranks(); ++turn, barrier()) {
    if (turn != rank()) continue;
    EXPECT_EQ(lockf(own, F_LOCK, 0), 0);
    EXPECT_MPI_SUCCESS(checkpoint.start(call).finish().error);
    EXPECT_EQ(lockf(own, F_ULOCK, 0), 0);
  }
  checkpoint.file().close();
  close(own);
  checkpoint.expect_file();
}

// ROMIO keeps the lock of a strided write that has failed.
TEST(Safety, AWriteCompletesAfterAStridedOneHasFailed) {
  for (const Memory memory : {Memory::kHost, Memory::kDevice}) {
    const Bytes data = noise(64 * size_t{kKiB}, 1);
    const Scratch scratch({}, MPI_COMM_SELF);
    File file(scratch);
    const Type gaps = make.resized(opaque_block(64), 0, 128);
    SUITE_MPI(MPI_File_set_view(file, 0, MPI_BYTE, gaps.handle(), "native", MPI_INFO_NULL));
    {
      const FileSpy full_disk(scratch, 0);
      const auto buffer = buffer_holding(data, memory);
      EXPECT_NE(perform(call_named("write_at"), {file, 0, buffer->data(), 4096, MPI_BYTE}).error,
                MPI_SUCCESS);
    }
    SUITE_MPI(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    const auto buffer = buffer_holding(data);
    const auto count = static_cast<MPI_Count>(data.size());
    EXPECT_MPI_SUCCESS(
        perform(call_named("iwrite_at"), {file, 0, buffer->data(), count, MPI_BYTE}).error);
    file.close();
    EXPECT_BYTES(scratch.contents(), data);
  }
}

TEST(Safety, ARefusedViewLeavesTheOldOne) {
  const Type old_type = make.dup(make.vector(2, 1, 3, MPI_INT));
  const Scratch scratch;
  File file(scratch);
  SUITE_MPI(MPI_File_set_view(file, 8, MPI_INT, old_type.handle(), "native", MPI_INFO_NULL));
  for (const Type& refused : {make.dup(make.vector(5, 1, 2, MPI_INT)), make.contiguous(7, MPI_INT),
                              make_large.vector(5, 1, 2, MPI_INT),
                              make.hindexed({0, 1, 2}, {0, 8, 16}, make.resized(MPI_INT, 0, 8))}) {
    SCOPED_TRACE(refused.text());
    EXPECT_NE(MPI_File_set_view(file, 16, MPI_INT, refused.handle(), "unknown", MPI_INFO_NULL),
              MPI_SUCCESS);
    MPI_Offset displacement = -1;
    MPI_Datatype etype = MPI_DATATYPE_NULL;
    MPI_Datatype filetype = MPI_DATATYPE_NULL;
    std::array<char, MPI_MAX_DATAREP_STRING + 1> datarep{};
    SUITE_MPI(MPI_File_get_view(file, &displacement, &etype, &filetype, datarep.data()));
    int size = 0;
    MPI_Type_size(filetype, &size);
    MPI_Type_free(&filetype);
    EXPECT_EQ(displacement, 8);
    EXPECT_EQ(size, old_type.size());
  }
  const Bytes data = noise(8, 1);
  const auto buffer = buffer_holding(data);
  EXPECT_MPI_SUCCESS(MPI_File_write_at(file, 0, buffer->data(), 2, MPI_INT, MPI_STATUS_IGNORE));
  file.close();
  EXPECT_BYTES(gather(scratch.contents(), 8, old_type.elements()), data);
}

// Walking the view from its start, at 2 GiB a second, would outlast the run's time limit.
TEST(Safety, ThePointerMayBeFarIntoANarrowView) {
  constexpr int64_t kFar = int64_t{1} << 40;
  constexpr int kBytes = 4 * kKiB;
  const Bytes data = noise(2 * size_t{kBytes}, 1 + rank());
  const auto buffer = buffer_holding(data);
  const View view = interleaved_view(rank(), 8);
  for (const Call& call : calls_named({"write_all", "iwrite_all", "write"})) {
    SCOPED_TRACE(call.name);
    const Scratch scratch;
    File file(scratch);
    file.set_view(view);
    seek_for(call, file, kFar);
    for (const int done : {0, kBytes})
      EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data() + done, kBytes, MPI_BYTE}).error);
    file.close();
    const Bytes tail = scratch.read(kFar * ranks(), data.size() * ranks());
    EXPECT_BYTES(gather(tail, 0, view.locate(0, 2 * int64_t{kBytes})), data);
  }
}

TEST(Safety, AnOldErrnoFailsNoRead) {
  const StripedMount mount(instant(StripedFs::kFuse));
  for (const Call& call : calls_named({"read_at", "iread_at", "read_at_all"})) {
    Checkpoint checkpoint;
    checkpoint.open({});
    for (const int stale : {EIO, EINTR, ENOSPC}) {
      checkpoint.prepare(call);
      errno = stale;
      EXPECT_MPI_SUCCESS(checkpoint.perform(call).error) << call.name << ", errno " << stale;
      checkpoint.expect_buffer();
    }
  }
}

// The write waits for a kernel while its file's hints are replaced and their memory is used again.
TEST(SafetyWithThreads, ASmallWriteSurvivesSetInfo) {
  int level = 0;
  MPI_Query_thread(&level);
  SKIP_IF(level < MPI_THREAD_MULTIPLE, "needs --threads");
  SKIP_ON_REAL_GPU();
  constexpr int kBytes = 4 * kKiB;
  const auto buffer = buffer_holding(Bytes(kBytes, 1));
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch);
  const auto write_at = [&](MPI_Offset offset) {
    EXPECT_MPI_SUCCESS(
        MPI_File_write_at(file, offset, buffer->data(), kBytes, MPI_BYTE, MPI_STATUS_IGNORE));
  };
  write_at(0);
  gpu().fill_later(Stream::kDefault, *buffer, 2, 5'000'000);
  std::vector<Bytes> rubbish(1024);
  std::thread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    file.set_info(chunks_of(kMiB));
    for (size_t i = 0; i < rubbish.size(); ++i) rubbish[i].assign(8 + i / 8 * 16, 0x11);
    gpu().control()->release_work();
  });
  write_at(kBytes);
  other.join();
  file.close();
  Bytes expected(kBytes, 1);
  expected.resize(2 * size_t{kBytes}, 2);
  EXPECT_BYTES(scratch.contents(), expected);
}

}  // namespace
}  // namespace suite
