// Nonblocking and split collectives: they aggregate, go on by themselves, and wait for nothing that
// they need not.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/striped_mount.h"
#include "mpi/model/dice.h"

namespace suite {
namespace {

constexpr int kBytes = 2 * kMiB;

View narrow(int owner) { return interleaved_view(owner, 256); }

void send_to(int peer) { MPI_Send(nullptr, 0, MPI_BYTE, peer, 0, MPI_COMM_WORLD); }
void hear_from(int peer) {
  MPI_Recv(nullptr, 0, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Returns on the others only after `work` has returned on `first`. Until then they are in MPI_Recv.
void while_others_receive(int first, const std::function<void()>& work) {
  if (rank() != first) return hear_from(first);
  work();
  for (int peer = 0; peer < ranks(); ++peer) {
    if (peer != first) send_to(peer);
  }
}

class Nonblocking : public testing::Test {
 protected:
  void SetUp() override { SKIP_ON_ONE_RANK(); }

  static void finish(Transfer& transfer) { EXPECT_MPI_SUCCESS(transfer.finish().error); }

  static void expect_done(Checkpoint& checkpoint) {
    checkpoint.expect_buffer();
    checkpoint.file().close();
    checkpoint.expect_file();
  }

  const StripedMount mount;
};

TEST_F(Nonblocking, NarrowPiecesAreAggregated) {
  for (const auto kind : {StripedFs::kLustre, StripedFs::kLocal}) {
    mount.change_to(instant(kind));
    for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
      Checkpoint checkpoint(kBytes, narrow, memory);
      checkpoint.open({});
      for (const Call& call : calls_named(
               {"iwrite_at_all", "write_at_all_begin", "iread_at_all", "read_at_all_begin"})) {
        checkpoint.prepare(call);
        const StripedFsReport report =
            mount.count([&] { EXPECT_MPI_SUCCESS(checkpoint.perform(call).error); });
        EXPECT_EQ(report.locks, 0);
        EXPECT_LE(report.reads + report.writes, 2 * ranks() * kBytes / kMiB)
            << call.name << " of " << name_of(memory) << " memory on " << name_of(kind);
      }
      expect_done(checkpoint);
    }
  }
}

TEST_F(Nonblocking, GoesOnWithNoMpiCall) {
  int level = 0;
  MPI_Query_thread(&level);
  SKIP_IF(nodes() > 1 && level < MPI_THREAD_MULTIPLE, "between nodes it needs --threads");
  Checkpoint checkpoint(kBytes, narrow);
  checkpoint.open({});
  for (const Call& call :
       calls_named({"iwrite_at_all", "write_at_all_begin", "iread_at_all", "read_at_all_begin"})) {
    checkpoint.prepare(call);
    const StripedFsReport report = mount.count([&] {
      Transfer transfer = checkpoint.start(call);
      EXPECT_TRUE(mount.await([](const StripedFsReport& now) {
        return now.bytes_read + now.bytes_written >= int64_t{kBytes} * ranks();
      })) << call.name;
      finish(transfer);
    });
    EXPECT_LT(report.reads + report.writes, kBytes / 256) << call.name;
  }
  expect_done(checkpoint);
}

TEST_F(Nonblocking, StartsBeforeItsPeers) {
  for (const auto kind : {StripedFs::kLustre, StripedFs::kFuse}) {
    mount.change_to(instant(kind));
    for (int first = 0; first < 2; ++first) {
      Checkpoint checkpoint(64 * kKiB, narrow);
      checkpoint.open({});
      for (const Call& call : calls_named({"iwrite_at_all", "iread_at_all"})) {
        checkpoint.prepare(call);
        std::optional<Transfer> transfer;
        while_others_receive(first, [&] { transfer.emplace(checkpoint.start(call)); });
        if (!transfer) transfer.emplace(checkpoint.start(call));
        finish(*transfer);
      }
      expect_done(checkpoint);
    }
  }
}

// Between nodes without threads, each of these takes the two seconds after which a rank withdraws.
TEST_F(Nonblocking, CompletesWhilePeersAreBlockedInRecv) {
  for (int first = 0; first < 2; ++first) {
    const Memory memory = rank() == 0 ? Memory::kDevice : Memory::kHost;
    Checkpoint checkpoint(256 * kKiB, narrow, memory);
    checkpoint.open({});
    const Call& call = call_named(first == 0 ? "iwrite_at_all" : "iread_at_all");
    checkpoint.prepare(call);
    std::array<Transfer, 2> transfers{checkpoint.start(call, 0, 2), checkpoint.start(call, 1, 2)};
    const auto finish_both = [&] { std::for_each(transfers.begin(), transfers.end(), finish); };
    while_others_receive(first, finish_both);
    if (rank() != first) finish_both();
    expect_done(checkpoint);
  }
}

TEST_F(Nonblocking, ManyArePendingAndEachRankWaitsInItsOwnOrder) {
  constexpr int kCalls = 200;
  for (const auto kind : {StripedFs::kLustre, StripedFs::kFuse}) {
    mount.change_to(instant(kind));
    Checkpoint checkpoint(kCalls * 4 * kKiB, narrow);
    checkpoint.open({{"romio_cb_read", "enable"}, {"romio_cb_write", "enable"}});
    for (const Call& call : calls_named({"iwrite_at_all", "iread_at_all"})) {
      checkpoint.prepare(call);
      std::vector<Transfer> pending;
      pending.reserve(kCalls);
      for (int i = 0; i < kCalls; ++i) pending.push_back(checkpoint.start(call, i, kCalls));
      std::vector<int> order(kCalls);
      std::iota(order.begin(), order.end(), 0);
      Dice(rank()).shuffle(order);
      for (const int i : order) finish(pending[i]);
    }
    expect_done(checkpoint);
  }
}

TEST_F(Nonblocking, TwoReadsAlternate) {
  constexpr int kCalls = 16;
  Checkpoint checkpoint(kBytes, narrow);
  checkpoint.open({{"romio_cb_read", "enable"}});
  const Call& call = call_named("iread_at_all");
  checkpoint.prepare(call);
  std::array<std::optional<Transfer>, 2> pending;
  for (int i = 0; i < kCalls + 2; ++i) {
    std::optional<Transfer>& place = pending.at(i % 2);
    if (place) finish(*place);
    if (i < kCalls) place.emplace(checkpoint.start(call, i, kCalls));
  }
  expect_done(checkpoint);
}

TEST_F(Nonblocking, OneRankWaitsForAnIndependentWriteBetweenTwo) {
  Checkpoint checkpoint(3 * 64 * kKiB, narrow);
  checkpoint.open({{"romio_cb_write", "enable"}});
  const Call& call = call_named("iwrite_at_all");
  checkpoint.prepare(call);
  Transfer first = checkpoint.start(call, 0, 3);
  Transfer independent = checkpoint.start(call_named("iwrite_at"), 1, 3);
  if (rank() == 0) finish(independent);
  Transfer second = checkpoint.start(call, 2, 3);
  finish(second);
  if (rank() != 0) finish(independent);
  finish(first);
  expect_done(checkpoint);
}

TEST_F(Nonblocking, AWaitDoesNotWaitForALaterCall) {
  Checkpoint checkpoint(kBytes, narrow);
  checkpoint.open({});
  for (const Call& call : calls_named({"iwrite_at_all", "iread_at_all", "iwrite_at"})) {
    SCOPED_TRACE(call.name);
    checkpoint.prepare(call);
    mount.trap(int64_t{kBytes} / 2 * ranks());
    const StripedFsReport report = mount.count([&] {
      Transfer earlier = checkpoint.start(call, 0, 2);
      Transfer later = checkpoint.start(call, 1, 2);
      finish(earlier);
      barrier();
      mount.release();
      finish(later);
    });
    EXPECT_EQ(report.held_too_long, 0);
  }
  expect_done(checkpoint);
}

TEST_F(Nonblocking, AWaitDoesNotWaitForACallThatPeersHaveNotStarted) {
  Checkpoint checkpoint(256 * kKiB, narrow);
  checkpoint.open({});
  const Call& call = call_named("iwrite_at_all");
  checkpoint.prepare(call);
  Transfer earlier = checkpoint.start(call, 0, 2);
  std::optional<Transfer> later;
  if (rank() != 0) finish(earlier);
  while_others_receive(0, [&] {
    later.emplace(checkpoint.start(call, 1, 2));
    finish(earlier);
  });
  if (!later) later.emplace(checkpoint.start(call, 1, 2));
  finish(*later);
  expect_done(checkpoint);
}

TEST_F(Nonblocking, SetViewDoesNotWaitAndPendingCallsKeepTheirView) {
  for (const Call& call : calls_named({"iwrite_at", "iwrite_at_all", "iread_at_all"})) {
    SCOPED_TRACE(call.name);
    Checkpoint checkpoint(256 * kKiB, narrow);
    checkpoint.open({});
    checkpoint.prepare(call);
    mount.trap();
    const StripedFsReport report = mount.count([&] {
      Transfer transfer = checkpoint.start(call);
      SUITE_MPI(
          MPI_File_set_view(checkpoint.file(), 24, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
      barrier();
      mount.release();
      finish(transfer);
    });
    EXPECT_EQ(report.held_too_long, 0);
    expect_done(checkpoint);
  }
}

TEST_F(Nonblocking, SyncWithTheDeviceDoesNotBlockTheCall) {
  SKIP_ON_REAL_GPU();
  SKIP_IF(!gpu().has_default_stream(), "this driver cannot wait for all of a device's work");
  constexpr int kFilled = 64 * kKiB;
  for (const Call& call : calls_named({"iwrite_at", "iwrite_at_all"})) {
    const Scratch scratch;
    File file(scratch, {{"gpuio_sync", "device"}});
    const auto buffer = buffer_holding(Bytes(kFilled));
    gpu().fill_later(Stream::kUnordered, *buffer, 7, 10'000'000);
    Transfer transfer(call,
                      {file, MPI_Offset{kFilled} * rank(), buffer->data(), kFilled, MPI_BYTE});
    EXPECT_EQ(gpu().control()->pending_work(), 1U) << call.name << " waited for the kernel";
    gpu().control()->release_work();
    finish(transfer);
    file.close();
    EXPECT_BYTES(scratch.contents(), Bytes(size_t{kFilled} * ranks(), 7));
  }
}

TEST_F(Nonblocking, TheWaitNamesTheFailuresClassAndCause) {
  Checkpoint checkpoint(256 * kKiB, [](int owner) { return View{int64_t{kBytes} * owner}; });
  checkpoint.open({});
  mount.trap(0, INT64_MAX, ENOSPC);
  const int code = checkpoint.perform(call_named("iwrite_at")).error;
  EXPECT_EQ(error_class(code), MPI_ERR_NO_SPACE);
  EXPECT_NE(error_string(code).find(std::strerror(ENOSPC)), std::string::npos)
      << error_string(code);
}

TEST_F(Nonblocking, EveryRankHearsOfAFailure) {
  const auto buffer = buffer_holding(noise(kBytes, 1));
  for (const Call& call : calls_named({"iwrite_at_all", "write_at_all_begin", "iread_at_all"})) {
    for (const int block : {256, kBytes}) {
      for (const int64_t bad_byte : {int64_t{0}, int64_t{kBytes} * ranks() - 1}) {
        for (const bool syncs : {true, false}) {
          SCOPED_TRACE(testing::Message()
                       << call.name << " of " << block << "-byte blocks fails at " << bad_byte
                       << (syncs ? ", then a sync" : ""));
          const Scratch scratch(Bytes(call.writes ? 0 : size_t{kBytes} * ranks()));
          File file(scratch);
          const View view = interleaved_view(rank(), block);
          file.set_view(view);
          mount.trap(bad_byte, bad_byte + 1, EIO);
          const int waited = perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error;
          const int later = syncs ? MPI_File_sync(file) : file.try_to_close();
          const std::string text = error_string(waited != MPI_SUCCESS ? waited : later);
          EXPECT_NE(text.find(std::strerror(EIO)), std::string::npos) << text;
          if (syncs) file.try_to_close();
        }
      }
    }
  }
}

}  // namespace
}  // namespace suite
