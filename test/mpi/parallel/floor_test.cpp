// Programs that the stock MPI runs well: none hangs, fails, or makes a request for each piece.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file_spy.h"
#include "mpi/harness/resident.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/striped_mount.h"
#include "mpi/model/dice.h"

namespace suite {
namespace {

constexpr std::array kMemories{Memory::kDevice, Memory::kHost};

View narrow(int owner) { return interleaved_view(owner, 64); }

// Of all ranks. Stores through a mapping are not requests.
int requests_seen_by(const FileSpy& spy) {
  const auto transfers = spy.transfers();
  auto count = static_cast<int>(std::count_if(
      transfers.begin(), transfers.end(), [](const auto& transfer) { return !transfer.mapped; }));
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return count;
}

TEST(Floor, AWriteCompletesWhileAnyoneHoldsALock) {
  const StripedMount mount;
  for (const auto kind : {StripedFs::kLocal, StripedFs::kLustre}) {
    mount.change_to(instant(kind));
    for (const Memory memory : kMemories) {
      Checkpoint checkpoint(96 * kKiB, narrow, memory);
      checkpoint.open({});
      const int own = open(checkpoint.scratch().path().c_str(), O_RDWR);
      EXPECT_EQ(rank() == 0 ? lockf(own, F_LOCK, 0) : 0, 0);
      barrier();
      checkpoint.write("iwrite_at");
      close(own);
      checkpoint.file().close();
      checkpoint.expect_file();
    }
  }
}

TEST(Floor, AnAtomicReadAtTheSharedPointerThroughHoles) {
  const StripedMount mount(instant(StripedFs::kLustre));
  const View gaps{0, MPI_BYTE, make.resized(opaque_block(64), 0, 100)};
  for (const Memory memory : kMemories) {
    Scenario scenario =
        in_rank_order(call_named("read_shared"), {opaque_block(16 * kKiB), 1, memory, gaps});
    scenario.atomic = true;
    check(scenario);
  }
}

int class_at_handler = MPI_SUCCESS;
void note_class(MPI_File*, int* code, ...) { class_at_handler = error_class(*code); }

TEST(Floor, AFullDiskReachesTheFilesHandlerAndNotTheWorlds) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  SUITE_MPI(MPI_File_create_errhandler(note_class, &handler));
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF})
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
  const std::vector<std::function<int(MPI_Request*)>> completions{
      [](MPI_Request* request) { return MPI_Wait(request, MPI_STATUS_IGNORE); },
      [](MPI_Request* request) {
        MPI_Status status{};
        EXPECT_EQ(error_class(MPI_Waitall(1, request, &status)), MPI_ERR_IN_STATUS);
        return status.MPI_ERROR;
      },
      [](MPI_Request* request) {
        int index = 0;
        int code = MPI_SUCCESS;
        for (int done = 0; done == 0 && code == MPI_SUCCESS;)
          code = MPI_Testany(1, request, &index, &done, MPI_STATUS_IGNORE);
        return code;
      }};
  for (const Memory memory : kMemories) {
    for (const auto& complete : completions) {
      constexpr int kBytes = 256 * kKiB;
      Checkpoint checkpoint(kBytes, narrow, memory);
      checkpoint.open({});
      SUITE_MPI(MPI_File_set_errhandler(checkpoint.file(), handler));
      const FileSpy full_disk(checkpoint.scratch(), 1000);
      class_at_handler = MPI_SUCCESS;
      MPI_Request request = MPI_REQUEST_NULL;
      EXPECT_MPI_SUCCESS(MPI_File_iwrite_at(checkpoint.file(), 0, checkpoint.buffer().data(),
                                            kBytes, MPI_BYTE, &request));
      EXPECT_EQ(error_class(complete(&request)), MPI_ERR_NO_SPACE);
      EXPECT_EQ(class_at_handler, MPI_ERR_NO_SPACE);
    }
  }
  for (MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF})
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Errhandler_free(&handler);
}

void write_to_open_files(int count, const char* call) {
  constexpr int kBytes = 4 * kKiB;
  const Bytes data = noise(kBytes, 1 + rank());
  const auto buffer = buffer_holding(data);
  const View view = narrow(rank());
  std::deque<Scratch> scratches;
  std::deque<File> files;
  for (int i = 0; i < count; ++i) {
    const File& file = files.emplace_back(scratches.emplace_back());
    file.set_view(view);
    EXPECT_MPI_SUCCESS(
        perform(call_named(call), {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
  }
  files.clear();
  for (const Scratch& scratch : scratches)
    EXPECT_BYTES(gather(scratch.contents(), 0, view.locate(0, kBytes)), data);
}

TEST(FloorLimits, AFileCostsNoDescriptor) {
  rlimit old{};
  getrlimit(RLIMIT_NOFILE, &old);
  const rlimit limit{1024, old.rlim_max};
  SKIP_IF(setrlimit(RLIMIT_NOFILE, &limit) != 0, "cannot have 1,024 descriptors");
  write_to_open_files(600, "write_at");
  setrlimit(RLIMIT_NOFILE, &old);
}

TEST(FloorLimits, AFileCostsNoCommunicator) {
  std::vector<MPI_Comm> held(1900);
  for (MPI_Comm& comm : held) SUITE_MPI(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
  write_to_open_files(80, "iwrite_at_all");
  for (MPI_Comm& comm : held) MPI_Comm_free(&comm);
}

TEST(FloorLimits, PendingWritesTakeLittleMemory) {
  constexpr int kCalls = 20'000;
  constexpr int kEach = 512;
  const Bytes data = noise(size_t{kCalls} * kEach, 1);
  const auto buffer = buffer_holding(data);
  const StripedMount mount;
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch);
  std::vector<MPI_Request> requests(kCalls);
  mount.trap();
  const int64_t before = resident_bytes();
  for (int64_t i = 0; i < kCalls; ++i) {
    SUITE_MPI(MPI_File_iwrite_at(file, i * kEach, buffer->data() + i * kEach, kEach, MPI_BYTE,
                                 &requests[i]));
  }
  EXPECT_LT(resident_bytes() - before, 64'000'000);
  barrier();
  mount.release();
  std::vector<MPI_Status> statuses(kCalls);
  EXPECT_MPI_SUCCESS(MPI_Waitall(kCalls, requests.data(), statuses.data()));
  EXPECT_BYTES(scratch.contents(), data);
}

TEST(Floor, CollectivesThatAreOnlyTestedAreAggregated) {
  constexpr int kCalls = 5;
  const StripedMount mount;
  Checkpoint checkpoint(kCalls * 8 * kKiB, narrow);
  checkpoint.open({});
  const Call& call = call_named("iwrite_at_all");
  checkpoint.prepare(call);
  const StripedFsReport report = mount.count([&] {
    for (int i = 0; i < kCalls; ++i)
      EXPECT_MPI_SUCCESS(checkpoint.start(call, i, kCalls).finish_by_tests().error);
  });
  EXPECT_LE(report.writes, kCalls);
  checkpoint.expect_file();
}

TEST(Floor, NoTestWaitsForAPeer) {
  SKIP_ON_ONE_RANK();
  Checkpoint checkpoint(256 * kKiB, narrow);
  checkpoint.open({});
  checkpoint.prepare(call_named("iwrite_at_all"));
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank() != 0) barrier();
  SUITE_MPI(MPI_File_iwrite_at_all(checkpoint.file(), 0, checkpoint.buffer().data(), 256 * kKiB,
                                   MPI_BYTE, &request));
  for (int tests = 0, done = 0; rank() == 0 && tests < 50; ++tests) {
    EXPECT_MPI_SUCCESS(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
    EXPECT_EQ(done, 0);
  }
  if (rank() == 0) barrier();
  EXPECT_MPI_SUCCESS(MPI_Wait(&request, MPI_STATUS_IGNORE));
  checkpoint.file().close();
  checkpoint.expect_file();
}

TEST(Floor, RanksWaitForTwoFilesInOppositeOrders) {
  constexpr int kBytes = kMiB;
  const StripedMount mount;
  std::array<Checkpoint, 2> checkpoints{Checkpoint(kBytes, narrow), Checkpoint(kBytes, narrow)};
  for (Checkpoint& checkpoint : checkpoints) {
    checkpoint.open({});
    checkpoint.prepare(call_named("iwrite_at_all"));
  }
  const StripedFsReport report = mount.count([&] {
    std::array<MPI_Request, 2> requests{};
    std::array<MPI_Status, 2> statuses{};
    for (int i = 0; i < 2; ++i) {
      SUITE_MPI(MPI_File_iwrite_at_all(checkpoints.at(i).file(), 0,
                                       checkpoints.at(i).buffer().data(), kBytes, MPI_BYTE,
                                       &requests.at((i + rank()) % 2)));
    }
    EXPECT_MPI_SUCCESS(MPI_Waitall(2, requests.data(), statuses.data()));
  });
  EXPECT_LE(report.writes, 2 * ranks());
  for (const Checkpoint& checkpoint : checkpoints) checkpoint.expect_file();
}

TEST(Floor, EverySecondDoubleTakesFewRequestsOnALocalDisk) {
  constexpr int kBytes = 256 * kKiB;
  const auto second_doubles = [](int owner) {
    return View{int64_t{2} * kBytes * owner, MPI_BYTE, make.resized(opaque_block(8), 0, 16)};
  };
  for (const Memory memory : kMemories) {
    for (const Call& call :
         calls_named({"write_at", "iwrite_at", "write_at_all", "iwrite_at_all"})) {
      for (const char* buffering : {"automatic", "disable"}) {
        Checkpoint checkpoint(kBytes, second_doubles, memory);
        checkpoint.open({{"romio_cb_write", buffering}});
        EXPECT_EQ(chmod(checkpoint.scratch().path().c_str(), 0444), 0);
        checkpoint.prepare(call);
        const FileSpy spy(checkpoint.scratch());
        Transfer pending = checkpoint.start(call_named("iwrite_at"), 0, 2);
        EXPECT_MPI_SUCCESS(checkpoint.start(call, 1, 2).finish().error);
        EXPECT_MPI_SUCCESS(pending.finish().error);
        EXPECT_LE(requests_seen_by(spy), 4 * ranks()) << call.name << " of " << name_of(memory);
        checkpoint.expect_file();
      }
    }
  }
}

// The list of places is too long to send at once.
TEST(Floor, DoublesThatBelongToRanksAtRandomAreAggregated) {
  constexpr int kDoubles = 600'000;
  Dice dice(1);
  Numbers own;
  for (int i = 0; i < kDoubles; ++i) {
    if (dice.between(0, ranks() - 1) == rank()) own.push_back(i);
  }
  const View view{0, MPI_BYTE, make.indexed_block(1, own, opaque_block(8))};
  const Bytes all = noise(size_t{8} * kDoubles, 1);
  const auto bytes = static_cast<int64_t>(8 * own.size());
  const Bytes mine = gather(all, 0, view.locate(0, bytes));
  const StripedMount mount;
  for (const auto& [write, read] :
       {std::pair{"iwrite_at_all", "iread_at_all"}, {"write_at_all", "read_at_all"}}) {
    const Scratch scratch;
    const File file(scratch);
    file.set_view(view);
    const auto source = buffer_holding(mine);
    const auto target = buffer_holding(Bytes(bytes));
    const StripedFsReport report = mount.count([&, write = write, read = read] {
      EXPECT_MPI_SUCCESS(
          perform(call_named(write), {file, 0, source->data(), bytes, MPI_BYTE}).error);
      EXPECT_EQ(perform(call_named(read), {file, 0, target->data(), bytes, MPI_BYTE}).bytes(),
                bytes);
    });
    EXPECT_LE(report.reads + report.writes, 60) << write;
    EXPECT_BYTES(scratch.contents(), all);
    EXPECT_BYTES(contents(*target), mine);
  }
}

TEST(FloorWithThreads, EachThreadWaitsForTheCollectivesOfItsOwnFile) {
  SKIP_IF(!has_threads(), "needs --threads");
  const StripedMount mount;
  const Call& call = call_named("iwrite_at_all");
  for (const auto kind : {StripedFs::kNfs, StripedFs::kFuse}) {
    mount.change_to(instant(kind));
    std::deque<Checkpoint> checkpoints;
    for (int i = 0; i < 4; ++i) {
      checkpoints.emplace_back(256 * kKiB, narrow, kMemories.at(i % 2)).open({});
      checkpoints.back().prepare(call);
    }
    std::deque<std::thread> threads;
    for (Checkpoint& checkpoint : checkpoints) {
      threads.emplace_back([&] {
        for (int part = 0; part < 16; ++part)
          EXPECT_MPI_SUCCESS(checkpoint.start(call, part, 16).finish().error);
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (const Checkpoint& checkpoint : checkpoints) checkpoint.expect_file();
  }
}

}  // namespace
}  // namespace suite
