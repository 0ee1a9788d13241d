// Writes that return before their data is in the file. The model holds or fails the drain.
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <thread>

#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/software_driver.h"
#include "mpi/harness/striped_mount.h"
#include "mpi/harness/summary.h"
#ifdef GPUIO_HAVE_CUDA
#include "mpi/gpu/cuda_api.h"
#endif

namespace suite {
namespace {

constexpr int kBytes = kMiB;

View apart(int owner) { return View{int64_t{kBytes} * owner}; }
View in_turn(int owner) { return interleaved_view(owner, 512); }

Hints behind(Hints hints = {}, const char* budget = "gpuio_write_behind") {
  hints[budget] = "2M";
  return hints;
}

class WriteBehind : public testing::Test {
 protected:
  // Nothing reaches the file during `work`, which must not wait for it to.
  void while_held(const std::function<void()>& work, int64_t from = 0) const {
    mount.trap(from);
    EXPECT_EQ(mount.count(work).held_too_long, 0) << "it waited for the file";
  }

  // For a call that is right to wait: one that does not will have gone ahead by then.
  void releasing_soon(const std::function<void()>& work) const {
    std::thread releaser([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      mount.release();
    });
    work();
    releaser.join();
  }

  void write_and_spoil(Checkpoint& checkpoint, const std::string& call,
                       int64_t held_from = 0) const {
    while_held([&] { checkpoint.write(call); }, held_from);
    checkpoint.prepare(call_named("read_at"));
  }

  void expect_drained(Checkpoint& checkpoint) const {
    releasing_soon([&] {
      checkpoint.file().close();
      checkpoint.expect_file();
    });
  }

  // The close writes the file's first 64 bytes.
  void close_while_draining(Checkpoint& checkpoint, const Hints& hints = {}) const {
    Hints all = behind(hints);
    all["gpuio_wait_at_close"] = "false";
    checkpoint.open(all);
    SUITE_MPI(MPI_File_set_size(checkpoint.file(), 0));
    write_and_spoil(checkpoint, "write_at_all", 64);
    while_held([&] { checkpoint.file().close(); }, 64);
  }

  const StripedMount mount;
};

TEST_F(WriteBehind, EveryKindOfWriteReturnsAtOnce) {
  for (const Call& call : calls_named(
           {"write_at", "iwrite_at", "write_at_all", "write_at_all_begin", "iwrite_at_all"})) {
    for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
      SCOPED_TRACE(call.name + " of " + name_of(memory) + " memory");
      Checkpoint checkpoint(kBytes, call.collective ? in_turn : apart, memory);
      checkpoint.open(behind());
      write_and_spoil(checkpoint, call.name);
      expect_drained(checkpoint);
    }
  }
}

TEST_F(WriteBehind, ASnapshotNeedsNoHostMemory) {
  for (const Call& call : calls_named({"write_at", "iwrite_at", "write_at_all"})) {
    SCOPED_TRACE(call.name);
    Checkpoint checkpoint(kBytes, call.collective ? in_turn : apart);
    checkpoint.open(behind({}, "gpuio_snapshot"));
    write_and_spoil(checkpoint, call.name);
    expect_drained(checkpoint);
  }
}

TEST_F(WriteBehind, ALargerWriteWaitsOnlyForWhatDoesNotFit) {
  constexpr int64_t kLarge = 12 * int64_t{kMiB};
  Checkpoint checkpoint(kLarge, [](int owner) { return View{kLarge * owner}; });
  checkpoint.open({{"gpuio_write_behind", "4M"}});
  write_and_spoil(checkpoint, "write_at", kLarge * ranks() - 3 * int64_t{kMiB});
  expect_drained(checkpoint);
}

TEST_F(WriteBehind, SmallAdjacentWritesMerge) {
  constexpr int kCalls = 256;
  mount.change_to({});
  Checkpoint checkpoint(kBytes, apart);
  checkpoint.open(behind());
  const Call& call = call_named("write_at");
  checkpoint.prepare(call);
  while_held([&] {
    for (int i = 0; i < kCalls; ++i)
      EXPECT_MPI_SUCCESS(checkpoint.start(call, i, kCalls).finish().error);
  });
  expect_drained(checkpoint);
  EXPECT_LE(mount.report().writes, kCalls / 10 * ranks());
}

TEST_F(WriteBehind, ALaterReadSeesIt) {
  for (const char* write : {"write_at", "write_at_all"}) {
    for (const char* read : {"read_at", "iread_at", "read_at_all"}) {
      for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
        SCOPED_TRACE(testing::Message()
                     << write << ", " << read << " of " << name_of(memory) << " memory");
        Checkpoint checkpoint(kBytes, call_named(write).collective ? in_turn : apart, memory);
        checkpoint.open(behind());
        write_and_spoil(checkpoint, write);
        releasing_soon([&] { checkpoint.read(read); });
      }
    }
  }
}

TEST_F(WriteBehind, SizesDoNotDrainButACutSeesTheData) {
  const Bytes data = noise(kBytes, 1);
  const auto buffer = buffer_holding(data);
  const Scratch scratch;
  File file(scratch, behind());
  const MPI_Offset whole = MPI_Offset{kBytes} * ranks();
  while_held([&] {
    const MPI_Offset own = MPI_Offset{kBytes} * rank();
    EXPECT_MPI_SUCCESS(
        MPI_File_write_at(file, own, buffer->data(), kBytes, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_Offset size = 0;
    EXPECT_MPI_SUCCESS(MPI_File_get_size(file, &size));
    EXPECT_GE(size, own + kBytes);
    barrier();
    EXPECT_MPI_SUCCESS(MPI_File_set_size(file, whole + 10));
    barrier();
    EXPECT_MPI_SUCCESS(MPI_File_get_size(file, &size));
    EXPECT_EQ(size, whole + 10);
  });
  releasing_soon([&] { EXPECT_MPI_SUCCESS(MPI_File_set_size(file, 1000)); });
  file.close();
  EXPECT_BYTES(scratch.contents(), Bytes(data.begin(), data.begin() + 1000));
}

TEST_F(WriteBehind, SyncDrains) {
  Checkpoint checkpoint(kBytes, in_turn);
  checkpoint.open(behind());
  write_and_spoil(checkpoint, "write_at_all");
  releasing_soon([&] {
    EXPECT_MPI_SUCCESS(MPI_File_sync(checkpoint.file()));
    barrier();
    checkpoint.expect_file();
  });
}

TEST_F(WriteBehind, ADiskThatFillsDuringTheDrainIsReported) {
  const auto buffer = buffer_holding(noise(kBytes, 1));
  for (const Call& call : calls_named({"write_at", "write_at_all", "iwrite_at_all"})) {
    for (const char* budget : {"gpuio_write_behind", "gpuio_snapshot"}) {
      for (const bool syncs : {true, false}) {
        SCOPED_TRACE(call.name + " with " + budget + (syncs ? ", then a sync" : ""));
        const Scratch scratch;
        File file(scratch, behind({}, budget));
        file.set_view(call.collective ? in_turn(rank()) : apart(rank()));
        // Only one rank's part of a collective fails, and all must hear of it.
        mount.trap(call.collective ? int64_t{kBytes} * ranks() - 1 : 0, INT64_MAX, ENOSPC);
        const int at_once = perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error;
        const int later = syncs ? MPI_File_sync(file) : file.try_to_close();
        const int code = at_once != MPI_SUCCESS ? at_once : later;
        EXPECT_EQ(error_class(code), MPI_ERR_NO_SPACE) << error_string(code);
        if (syncs) file.try_to_close();
      }
    }
  }
}

TEST_F(WriteBehind, TheNextCallReturnsALateFailure) {
  const auto buffer = buffer_holding(noise(kBytes, 1));
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch, behind());
  const auto write_at = [&](MPI_Offset offset, int bytes) {
    return MPI_File_write_at(file, offset, buffer->data(), bytes, MPI_BYTE, MPI_STATUS_IGNORE);
  };
  while_held([&] { EXPECT_MPI_SUCCESS(write_at(0, kBytes)); });
  mount.trap(0, 1, ENOSPC);
  int code = MPI_SUCCESS;
  EXPECT_TRUE(
      mount.await([&](const auto&) { return (code = write_at(kBytes, 0)) != MPI_SUCCESS; }));
  EXPECT_EQ(error_class(code), MPI_ERR_NO_SPACE);
  file.try_to_close();
}

int flush() { return reinterpret_cast<int (*)()>(require(RTLD_DEFAULT, "gpuio_flush"))(); }

TEST_F(WriteBehind, AnOpenOrAFlushWaitsForWhatACloseHasLeft) {
  for (const bool opens : {true, false}) {
    Checkpoint checkpoint(kBytes, in_turn);
    close_while_draining(checkpoint);
    releasing_soon([&] {
      if (opens) checkpoint.open({}, MPI_MODE_RDONLY);
      if (!opens) {
        EXPECT_MPI_SUCCESS(flush());
        barrier();
      }
      checkpoint.expect_file();
    });
  }
}

TEST_F(WriteBehind, ADeleteWaitsForWhatACloseHasLeft) {
  SKIP_IF(nodes() > 1, "other nodes' drains are not waited for");
  Checkpoint checkpoint(kBytes, in_turn);
  close_while_draining(checkpoint);
  releasing_soon([&] {
    if (rank() == ranks() - 1) {
      EXPECT_MPI_SUCCESS(MPI_File_delete(checkpoint.scratch().path().c_str(), MPI_INFO_NULL));
      EXPECT_GE(mount.report().bytes_written, int64_t{kBytes} * ranks());
    }
  });
  // The delete waits on a file lock, from which ThreadSanitizer learns no order.
  EXPECT_MPI_SUCCESS(flush());
  barrier();
}

TEST_F(WriteBehind, AFileThatWasCutOffIsRefusedUntilItIsEmptied) {
  Checkpoint checkpoint(kBytes, in_turn);
  close_while_draining(checkpoint);
  const Scratch cut_off(checkpoint.scratch().contents());
  mount.release();
  EXPECT_MPI_SUCCESS(flush());
  checkpoint.expect_file();

  const auto expect_refusal = [](int code) {
    EXPECT_NE(error_string(code).find("incomplete"), std::string::npos) << error_string(code);
  };
  MPI_File handle = MPI_FILE_NULL;
  expect_refusal(MPI_File_open(MPI_COMM_WORLD, cut_off.path().c_str(), MPI_MODE_RDONLY,
                               MPI_INFO_NULL, &handle));
  const File file(cut_off);
  Bytes bytes(8);
  for (const Call& call : calls_named({"read_at", "read_at_all"}))
    expect_refusal(perform(call, {file, 0, bytes.data(), 8, MPI_BYTE}).error);
  SUITE_MPI(MPI_File_set_size(file, 0));
  EXPECT_MPI_SUCCESS(perform(call_named("read_at"), {file, 0, bytes.data(), 8, MPI_BYTE}).error);
}

TEST_F(WriteBehind, TheCloseWaitsWhereANoticeWouldEndangerOtherData) {
  for (const bool emptied : {false, true}) {
    Checkpoint checkpoint(
        kBytes, [&](int owner) { return View{int64_t{kBytes} * owner + (emptied ? 8 : 0)}; });
    checkpoint.open(with_summary(behind({{"gpuio_wait_at_close", "false"}})));
    if (emptied) SUITE_MPI(MPI_File_set_size(checkpoint.file(), 0));
    write_and_spoil(checkpoint, "write_at");
    releasing_soon([&] {
      const Summary summary([&] { checkpoint.file().close(); });
      EXPECT_EQ(mount.report().bytes_written, int64_t{kBytes} * ranks());
      EXPECT_TRUE(summary.says(emptied ? "first 64 bytes" : "neither empty")) << summary.text();
    });
  }
}

// As in HDF5, a new view follows the write. The exchange starts when the MPI's file is gone.
TEST_F(WriteBehind, OnNfsACollectiveDrainsAfterANewViewAndTheClose) {
  mount.change_to(instant(StripedFs::kNfs));
  Checkpoint checkpoint(kBytes, in_turn);
  checkpoint.open(behind({{"gpuio_wait_at_close", "false"}}));
  SUITE_MPI(MPI_File_set_size(checkpoint.file(), 0));
  for (int i = 0; i < 2; ++i) write_and_spoil(checkpoint, "write_at_all", 64);
  checkpoint.file().set_view({});
  checkpoint.file().close();
  mount.release();
  EXPECT_MPI_SUCCESS(flush());
  checkpoint.expect_file();
}

TEST_F(WriteBehind, OnlyNamesInItsFolderWaitAndItCanAlwaysBeRemoved) {
  Checkpoint checkpoint(kBytes, in_turn);
  close_while_draining(checkpoint);
  const std::string& path = checkpoint.scratch().path();
  EXPECT_EQ(unlink("/gpuio-test-absent") == 0 ? 0 : errno, ENOENT);
  EXPECT_EQ(mount.report().held_too_long, 0);
  mount.trap(64, INT64_MAX, ENOSPC);
  if (rank() == 0) {
    EXPECT_EQ(unlink(path.c_str()), 0);
  }
  for (const int expected : {EIO, ENOENT})
    EXPECT_EQ(unlink((path + ".older").c_str()) == 0 ? 0 : errno, expected);
  EXPECT_EQ(error_class(flush()), MPI_ERR_NO_SPACE);
}

TEST_F(WriteBehind, TheStatisticsCountTheDrainAfterTheCloseAndThePinnedBudget) {
  Checkpoint checkpoint(kBytes, in_turn);
  const Summary summary([&] {
    close_while_draining(checkpoint, with_summary());
    releasing_soon([&] { EXPECT_MPI_SUCCESS(flush()); });
  });
  EXPECT_EQ(summary.bytes("deferred"), int64_t{kBytes} * ranks());
  EXPECT_GT(summary.number("nanoseconds", "file"), 10'000'000) << summary.text();
  EXPECT_GE(summary.number("nanoseconds", "peak_pinned"), kBytes) << summary.text();
}

TEST_F(WriteBehind, TheStatisticsSuggestIt) {
  StripedFs slow;
  slow.latency_us = 200'000;
  mount.change_to(slow);
  Checkpoint checkpoint(kBytes, apart);
  checkpoint.open({{"gpuio_stats", "true"}});
  checkpoint.write("write_at");
  const Summary summary([&] { checkpoint.file().close(); });
  EXPECT_TRUE(summary.says("gpuio_write_behind, and gpuio_wait_at_close=false")) << summary.text();
}

using WriteBehindBetweenNodes = WriteBehind;

TEST_F(WriteBehindBetweenNodes, TheEnvironmentBringsTheThreadsThatItNeeds) {
  SKIP_IF(nodes() == 1 || !std::getenv("GPUIO_WRITE_BEHIND"), "needs two nodes and the variable");
  Checkpoint checkpoint(kBytes, in_turn);
  checkpoint.open({});
  write_and_spoil(checkpoint, "write_at_all");
  expect_drained(checkpoint);
}

TEST_F(WriteBehindBetweenNodes, AHintAloneWritesThroughAndSaysWhy) {
  SKIP_IF(nodes() == 1 || has_threads(), "needs two nodes and no threads");
  Checkpoint checkpoint(kBytes, in_turn);
  checkpoint.open(with_summary(behind()));
  checkpoint.write("write_at_all");
  checkpoint.expect_file();
  const Summary summary([&] { checkpoint.file().close(); });
  EXPECT_TRUE(summary.says("needs GPUIO_WRITE_BEHIND")) << summary.text();
}

// The calls' messages have equal sizes, so nothing but the file would show a mix-up.
TEST(WriteBehindWithThreads, ADeferredCollectiveKeepsItsBytesFromABlockingOne) {
  SKIP_IF(nodes() == 1, "needs two nodes");
  constexpr int kCalls = 64;
  const StripedMount mount(instant(StripedFs::kLustre));
  Checkpoint checkpoint(kBytes, in_turn);
  checkpoint.open(behind({{"cb_buffer_size", "1024"}, {"cb_nodes", "1"}}));
  checkpoint.prepare(call_named("write_at_all"));
  for (int i = 0; i < kCalls; i += 2) {
    Transfer deferred = checkpoint.start(call_named("iwrite_at_all"), i, kCalls);
    EXPECT_MPI_SUCCESS(deferred.finish().error);
    EXPECT_MPI_SUCCESS(checkpoint.start(call_named("write_at_all"), i + 1, kCalls).finish().error);
  }
  checkpoint.file().close();
  checkpoint.expect_file();
}

TEST(WriteBehindWithThreads, ALaterWriteWinsOverTwoThatRaced) {
  SKIP_IF(!has_threads(), "needs --threads");
  constexpr int kSmall = 4 * kKiB;
  constexpr int kLarge = 256 * kKiB;
  const StripedMount mount;
  const Bytes older(kLarge, 1);
  const Bytes later(kLarge, 2);
  for (int run = 0; run < 100 && !HasFailure(); ++run) {
    const Scratch scratch({}, MPI_COMM_SELF);
    File file(scratch, {{"gpuio_write_behind", "8M"}});
    const auto write = [&](int offset, const Bytes& data, int size) {
      EXPECT_MPI_SUCCESS(
          MPI_File_write_at(file, offset, data.data(), size, MPI_BYTE, MPI_STATUS_IGNORE));
    };
    std::thread other([&] { write(0, older, kSmall); });
    write(kSmall, older, kLarge);
    other.join();
    write(kSmall, later, kSmall);
    file.close();
    EXPECT_BYTES(scratch.read(kSmall, kSmall), Bytes(kSmall, 2));
  }
}

// The flush waits for a collective that the peer makes only after the open.
TEST(WriteBehindWithThreads, AFileOpensWhileAnotherThreadFlushes) {
  SKIP_IF(!has_threads() || ranks() < 2, "needs --threads and two ranks");
  Checkpoint pending(kBytes, in_turn);
  const Scratch other;
  pending.open(behind());
  const Call& call = call_named("iwrite_at_all");
  pending.prepare(call);
  std::thread flusher;
  if (rank() == 0) {
    EXPECT_MPI_SUCCESS(pending.perform(call).error);
    flusher = std::thread([] { EXPECT_MPI_SUCCESS(flush()); });
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  File(other).close();
  if (rank() == 0) {
    flusher.join();
  } else {
    EXPECT_MPI_SUCCESS(pending.perform(call).error);
  }
  pending.file().close();
  pending.expect_file();
}

TEST(WriteBehindAlone, ALargeBudgetPinsOnlyWhatIsUsed) {
  SKIP_ON_REAL_GPU();
  Checkpoint checkpoint(kBytes, apart);
  const DriverMeter meter;
  checkpoint.open({{"gpuio_write_behind", "2G"}});
  checkpoint.write("write_at");
  checkpoint.file().close();
  EXPECT_EQ(meter.read().peak_pinned_bytes, uint64_t{kBytes});
  checkpoint.expect_file();
}

TEST(WriteBehindAlone, AnExplicitCapBoundsTheBudget) {
  SKIP_ON_REAL_GPU();
  Checkpoint checkpoint(8 * kMiB, [](int owner) { return View{8 * int64_t{kMiB} * owner}; });
  const DriverMeter meter;
  checkpoint.open({{"gpuio_write_behind", "8M"}, {"gpuio_max_pinned", "2M"}});
  checkpoint.write("write_at");
  checkpoint.file().close();
  EXPECT_LE(meter.read().peak_pinned_bytes, 2U * kMiB);
  checkpoint.expect_file();
}

#ifdef GPUIO_HAVE_CUDA
TEST(WriteBehindAlone, ASnapshotSurvivesADeviceReset) {
  SKIP_IF(gpu().vendor() != "cuda" || ranks() > 1, "needs CUDA and one rank");
  constexpr int kLarge = 40 * kMiB;  // More than the drain can have taken from the snapshot.
  const StripedMount mount;
  const Bytes data = noise(kLarge, 1);
  const Scratch scratch;
  File file(scratch, {{"gpuio_snapshot", "40M"}});
  mount.trap();
  EXPECT_MPI_SUCCESS(MPI_File_write_at(file, 0, buffer_holding(data)->data(), kLarge, MPI_BYTE,
                                       MPI_STATUS_IGNORE));
  // CUDA allows no reset while another thread is in one of its calls.
  EXPECT_TRUE(mount.await([](const StripedFsReport& now) { return now.in_flight >= 8; }));
  SUITE_DRIVER(cuda().cuDevicePrimaryCtxReset(0));
  EXPECT_EQ(mount.report().held_too_long, 0);
  mount.release();
  EXPECT_MPI_SUCCESS(file.try_to_close());
  EXPECT_BYTES(scratch.contents(), data);
}
#endif

}  // namespace
}  // namespace suite
