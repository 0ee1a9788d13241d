// gpuio_direct: O_DIRECT from the pinned slots.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "fakes/preload/direct_spy.h"
#include "mpi/direct/trial.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file_spy.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/software_driver.h"

namespace suite {
namespace {

// Many chunks, so that every slot is used again.
Hints direct_hints() { return {{"gpuio_direct", "true"}, {"cb_buffer_size", "262144"}}; }

Trial direct(const std::string& call) { return {direct_hints(), call}; }

ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

class Direct : public testing::Test {
 protected:
  void SetUp() override {
    const std::string why = why_no_direct_io();
    SKIP_IF(!why.empty(), why);
    arm({});
  }
  void TearDown() override { arm({}); }

  void arm(const DirectSpyFaults& faults) const { direct_spy_arm(&faults); }

  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(direct_spy_arm);
  SUITE_SYMBOL(direct_spy_report);
};

TEST_F(Direct, IsOffByDefault) {
  EXPECT_EQ(Trial{}.run().calls("direct"), 0);
  EXPECT_EQ(direct_spy_report().requests, 0);
}

TEST_F(Direct, TakesTheWholePagesOfEachKindOfCall) {
  for (const char* call :
       {"write_at", "read_at", "write", "write_at_all", "read_all", "iwrite_at", "iread_at"}) {
    const Trial trial = direct(call);
    EXPECT_EQ(trial.run().bytes("direct"), trial.aligned_bytes()) << call;
  }
}

TEST_F(Direct, HeadsAndTailsOfAnyLengthLeaveTheNeighboursAlone) {
  for (const auto& [start, extra] : {std::pair{0, 0}, {0, 1}, {4095, 1}, {1, 4095}, {8192, 512}}) {
    for (const char* call : {"write_at", "read_at"}) {
      const Trial trial{{{"gpuio_direct", "true"}}, call, start, kMiB + extra};
      EXPECT_EQ(trial.run().bytes("direct"), trial.aligned_bytes());
    }
  }
}

TEST_F(Direct, SeveralRequestsAreInFlightAndOnlyTheEndsAreCached) {
  for (const char* call : {"write_at", "read_at"}) {
    std::optional<FileSpy> spy;
    std::vector<FileSpyTransfer> seen;
    Trial trial = direct(call);
    trial.before = [&](MPI_File, const Scratch& scratch) { spy.emplace(scratch); };
    trial.after = [&](MPI_File) { seen = spy->transfers(); };
    DirectSpyFaults faults;
    faults.holds_until_in_flight = 3;
    arm(faults);
    trial.run();
    int64_t bytes = direct_spy_report().direct_bytes;
    for (const FileSpyTransfer& transfer : seen) {
      if (transfer.bytes < sysconf(_SC_PAGESIZE)) bytes += transfer.bytes;
    }
    EXPECT_EQ(bytes, trial.bytes);
    EXPECT_LE(seen.size(), direct_spy_report().requests + 2);
    EXPECT_GE(direct_spy_report().most_in_flight, 3);
  }
}

TEST_F(Direct, ANewFileEndsWhereTheDataDoes) {
  Trial trial = direct("write_at");
  trial.start = trial.file_size.emplace(0);
  EXPECT_EQ(trial.run().bytes("direct"), trial.aligned_bytes());
}

TEST_F(Direct, AReadStopsAtTheEndOfTheFile) {
  Trial trial = direct("read_at");
  trial.bytes = kMiB + 300'000;
  for (const int64_t size : {kMiB + 8192, kMiB + 9001}) {
    trial.file_size = size;
    EXPECT_EQ(trial.run().bytes("direct"), trial.aligned_bytes(size) + size % 4096);
  }
}

TEST_F(Direct, ABufferWithGapsIsPackedOnTheWay) {
  for (const Call& call : calls_named({"write_at", "read_at"})) {
    arm({});
    check(in_rank_order(call, {make.vector(1100, 1000, 1024, MPI_BYTE), 1}, direct_hints()));
    EXPECT_GE(direct_spy_report().direct_bytes, 1'100'000 - 2 * sysconf(_SC_PAGESIZE));
  }
}

TEST_F(Direct, FollowsTheDefaultStream) {
  SKIP_IF(!gpu().has_default_stream(), gpu().vendor() + " has no default stream");
  for (const char* call : {"write_at", "read_at"}) {
    EXPECT_EQ(expect_after_kernel(direct_hints(), call).bytes("direct"), int64_t{kMiB} * ranks());
  }
}

TEST_F(Direct, TheRequestsInFlightFitThePinnedCap) {
  const Trial trial{{{"gpuio_direct", "true"}, {"gpuio_max_pinned", "512K"}}};
  EXPECT_EQ(trial.run().bytes("direct"), trial.aligned_bytes());
  const DirectSpyReport report = direct_spy_report();
  EXPECT_LE(report.most_in_flight * (report.direct_bytes / report.requests), 512 * kKiB);
}

TEST_F(Direct, SyncFlushesWhatTheMpiNeverSaw) {
  Trial trial{direct_hints(), "write_at", 0, kMiB};
  trial.after = [&](MPI_File file) {
    EXPECT_EQ(direct_spy_report().syncs_by_gpuio, 0);
    SUITE_MPI(MPI_File_sync(file));
    EXPECT_EQ(direct_spy_report().syncs_by_gpuio, 1);
  };
  trial.run();
}

TEST_F(Direct, FindsARenamedFileAndLeavesNoDescriptorOpen) {
  std::string path;
  const auto move = [](const std::string& from, const std::string& to) {
    barrier();
    EXPECT_TRUE(rank() != 0 || std::rename(from.c_str(), to.c_str()) == 0);
    barrier();
  };
  Trial trial = direct("write_at");
  trial.before = [&](MPI_File, const Scratch& scratch) {
    path = scratch.path();
    move(path, path + ".moved");
  };
  trial.after = [&](MPI_File) { move(path + ".moved", path); };
  trial.run();
  const ptrdiff_t before = open_descriptors();
  EXPECT_EQ(trial.run().bytes("direct"), trial.aligned_bytes());
  EXPECT_EQ(open_descriptors(), before);
}

TEST_F(Direct, FallsBackAndSaysWhy) {
  const auto expect_reason = [](const Trial& trial, const std::string& reason) {
    const Summary summary = trial.run();
    EXPECT_EQ(summary.calls("direct"), 0);
    EXPECT_TRUE(summary.says("not direct: " + reason)) << summary.text();
  };
  expect_reason({direct_hints(), "write_at", 0, kMiB - 1}, "the call moves less than 1 MiB");
  expect_reason({{{"gpuio_direct", "true"}, {"cb_buffer_size", "8000"}}}, "cb_buffer_size");
  Trial trial = direct("write_at");
  trial.before = [](MPI_File file, const Scratch&) { MPI_File_set_atomicity(file, 1); };
  expect_reason(trial, "the file is in atomic mode");
  trial.before = [](MPI_File file, const Scratch&) {
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
  };
  expect_reason(trial, "the view is external32");
  DirectSpyFaults faults;
  faults.refuses_o_direct = true;
  arm(faults);
  expect_reason(direct("read_at"), "the file system refuses O_DIRECT");
}

TEST_F(Direct, AViewWithHolesTakesThePipeline) {
  SKIP_ON_ONE_RANK();
  check(interleaved(call_named("write_at"), {MPI_BYTE, kMiB}, 64 * kKiB, direct_hints()));
  EXPECT_EQ(direct_spy_report().requests, 0);
}

TEST_F(Direct, ShortAndInterruptedRequestsAreFinished) {
  DirectSpyFaults faults;
  faults.halves_requests = true;
  faults.failing_request = 3;
  faults.error = EINTR;
  for (const char* call : {"write_at", "read_at"}) {
    arm(faults);
    const int64_t bytes = direct(call).run().bytes("direct");
    EXPECT_GT(bytes, 0);
    EXPECT_LT(bytes, direct(call).aligned_bytes());
  }
}

TEST_F(Direct, RefusedRequestsGoThroughTheCache) {
  DirectSpyFaults faults;
  faults.failing_request = 1;
  for (const auto& [call, error] : {std::pair{"write_at", EINVAL}, {"read_at", EFAULT}}) {
    faults.error = error;
    arm(faults);
    const Summary summary = direct(call).run();
    EXPECT_LT(summary.bytes("direct"), direct(call).aligned_bytes() / 2);
    EXPECT_TRUE(summary.says("not direct: the kernel refuses the request")) << summary.text();
  }
}

TEST_F(Direct, ADiskErrorFailsTheCallWithNothingLeftInFlight) {
  DirectSpyFaults faults;
  faults.failing_request = 5;
  for (const auto& [call, error, expected] : {std::tuple{"write_at", ENOSPC, MPI_ERR_NO_SPACE},
                                              {"write_at_all", EDQUOT, MPI_ERR_QUOTA},
                                              {"read_at", EIO, MPI_ERR_IO}}) {
    faults.error = error;
    arm(faults);
    EXPECT_EQ(direct(call).failure(), expected) << call;
    EXPECT_EQ(direct_spy_report().in_flight, 0);
  }
  arm({});
  EXPECT_EQ(direct("write_at").run().calls("direct"), ranks());
}

TEST_F(Direct, AFailedCopyFailsTheCallWithNothingLeftInFlight) {
  SKIP_ON_REAL_GPU();
  for (const char* call : {"write_at", "read_at"}) {
    const DriverFault fault(SOFTGPU_ANY_COPY, 6, SOFTGPU_FAIL_ONCE);
    EXPECT_EQ(direct(call).failure(), MPI_ERR_IO) << call;
    EXPECT_EQ(direct_spy_report().in_flight, 0);
  }
}

using DirectThreads = Direct;

TEST_F(DirectThreads, ShareAFile) {
  constexpr int kThreads = 4;
  constexpr int kPart = kMiB + 777;
  const Bytes data = noise(size_t{kThreads} * kPart, 1);
  const auto buffer = buffer_holding(data);
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch, with_summary(direct_hints()));
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int at = 0; at < kThreads * kPart; at += kPart) {
    threads.emplace_back([&, at] {
      EXPECT_MPI_SUCCESS(
          MPI_File_write_at(file, at, buffer->data() + at, kPart, MPI_BYTE, MPI_STATUS_IGNORE));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(Summary([&] { file.close(); }, MPI_COMM_SELF).calls("direct"), kThreads);
  EXPECT_BYTES(scratch.contents(), data);
}

}  // namespace
}  // namespace suite
