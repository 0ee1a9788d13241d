// How many requests an independent call keeps in flight on a parallel file system, and how it
// aligns them.
#include <chrono>
#include <thread>

#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/striped_mount.h"

namespace suite {
namespace {

constexpr int kBytes = 24 * kMiB;

View whole(int owner) { return View{int64_t{kBytes} * owner}; }

// Holds a call's requests until `enough`, and a moment longer in case it would start too many.
StripedFsReport when_held(const StripedMount& mount, Checkpoint& checkpoint, const Call& call,
                          const std::function<bool(const StripedFsReport&)>& enough) {
  checkpoint.prepare(call);
  mount.trap(0, kBytes - 1);  // On Lustre a direct read starts with its last byte alone.
  const StripedFsReport report = mount.count([&] {
    std::thread watcher([&] {
      mount.await(enough);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      mount.release();
    });
    EXPECT_MPI_SUCCESS(checkpoint.perform(call).error);
    watcher.join();
  });
  if (!call.writes) checkpoint.expect_buffer();
  return report;
}

// The model's link is full with 8 MiB in flight.
TEST(Depth, DefaultsKeepEveryTargetBusy) {
  const StripedMount mount;
  Checkpoint checkpoint(kBytes, whole);
  for (const auto kind : {StripedFs::kLustre, StripedFs::kLustreBare, StripedFs::kGpfs}) {
    mount.change_to(instant(kind));
    checkpoint.open({});
    for (const Call& call : calls_named({"write_at", "read_at", "iwrite_at"})) {
      SCOPED_TRACE(name_of(kind) + (", " + call.name));
      const StripedFsReport report = when_held(mount, checkpoint, call, [](const auto& now) {
        return now.most_bytes_in_flight_of_a_process >= 8 * int64_t{kMiB};
      });
      EXPECT_GE(report.most_in_flight_of_a_process, 3);
      EXPECT_GE(report.most_bytes_in_flight_of_a_process, 8 * kMiB);
      EXPECT_LE(report.most_bytes_in_flight_of_a_process, 16 * kMiB) << "ROMIO's cb_buffer_size";
      EXPECT_LE(report.reads + report.writes, kBytes / kMiB);
    }
    checkpoint.file().close();
  }
  checkpoint.expect_file();
}

TEST(Depth, TheHintSetsIt) {
  const StripedMount mount;
  Checkpoint checkpoint(kBytes, whole);
  for (const auto kind : {StripedFs::kLustre, StripedFs::kLocal}) {
    mount.change_to(instant(kind));
    for (const int depth : {1, 3, 12}) {
      checkpoint.open({{"gpuio_depth", std::to_string(depth)}});
      for (const Call& call : calls_named({"write_at", "read_at"})) {
        const StripedFsReport report = when_held(
            mount, checkpoint, call, [&](const auto& now) { return now.in_flight >= depth; });
        EXPECT_EQ(report.most_in_flight, depth) << name_of(kind) << ", " << call.name;
      }
      checkpoint.file().close();
    }
  }
  checkpoint.expect_file();
}

TEST(Depth, StaysWithinCbBufferSize) {
  const StripedMount mount;
  Checkpoint checkpoint(kBytes, whole);
  for (const int limit : {300 * kKiB, 4 * kMiB}) {
    Hints hints = chunks_of(limit);
    hints["gpuio_depth"] = "16";
    checkpoint.open(hints);
    for (const Call& call : calls_named({"write_at", "read_at"})) {
      const StripedFsReport report =
          when_held(mount, checkpoint, call, [](const auto& now) { return now.in_flight > 0; });
      EXPECT_LE(report.most_bytes_in_flight_of_a_process, limit) << call.name;
    }
  }
}

TEST(Depth, PendingCallsRunSideBySide) {
  constexpr int kCalls = 4;
  const StripedMount mount;
  Checkpoint checkpoint(kCalls * kMiB, whole);
  checkpoint.open({});
  for (const Call& call : calls_named({"iwrite_at", "iread_at"})) {
    checkpoint.prepare(call);
    mount.trap();
    std::vector<Transfer> pending;
    pending.reserve(kCalls);
    for (int i = 0; i < kCalls; ++i) pending.push_back(checkpoint.start(call, i, kCalls));
    EXPECT_TRUE(mount.await([](const auto& now) { return now.in_flight >= kCalls; })) << call.name;
    mount.release();
    for (Transfer& transfer : pending) EXPECT_MPI_SUCCESS(transfer.finish().error);
    checkpoint.expect_buffer();
  }
}

TEST(Depth, WritesFollowTheRealStripesWhateverTheHintSays) {
  const StripedMount mount;
  Checkpoint checkpoint(kBytes, [](int owner) { return View{12345 + int64_t{kBytes} * owner}; });
  for (const auto kind : {StripedFs::kLustre, StripedFs::kLustrePool, StripedFs::kLustreProgressive,
                          StripedFs::kGpfs}) {
    StripedFs model = instant(kind);
    model.stripe_bytes = int64_t{11} * 64 * kKiB;  // No size that a guess would hit.
    mount.change_to(model);
    for (const Hints& hints : {Hints{}, Hints{{"striping_unit", "1048576"}}}) {
      checkpoint.open(hints);
      for (const char* call : {"write_at", "iwrite_at"}) {
        // Direct I/O leaves the partial page at each end to a request of its own.
        const StripedFsReport report = mount.count([&] { checkpoint.write(call); });
        EXPECT_EQ(report.writes - report.direct_writes, model.is_lustre() ? 2 : report.writes);
        EXPECT_LE(report.unaligned_writes, model.is_lustre() ? 4 : 2)
            << name_of(kind) << ", " << call << (hints.empty() ? "" : ", with a wrong hint");
      }
      checkpoint.file().close();
    }
  }
  checkpoint.expect_file();
}

}  // namespace
}  // namespace suite
