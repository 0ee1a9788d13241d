// The buffers of the native strategy. They outlive the file, so each test needs a new process.
#include "fakes/preload/memory_spy.h"
#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file_spy.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/software_driver.h"
#include "mpi/harness/striped_mount.h"

namespace suite {
namespace {

class SharedMemory : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_ON_ONE_RANK();
    SKIP_ON_REAL_GPU();
    SKIP_IF(driver_counters().pinned_bytes > 0, "needs a process of its own");
  }

  // Rows this wide are copied straight to the shared buffer when it is pinned.
  static View wide_rows(int owner) { return interleaved_view(owner, 4 * kKiB); }

  // Returns whether gpuio's own aggregators served it.
  static bool round_trip(Checkpoint& checkpoint) {
    const FileSpy spy(checkpoint.scratch());
    checkpoint.write();
    checkpoint.read();
    const auto transfers = spy.transfers();
    checkpoint.expect_file();
    return on_any_rank(!transfers.empty() && transfers.front().by_gpuio);
  }

  static bool round_trip() {
    Checkpoint checkpoint(kMiB, wide_rows);
    checkpoint.open(native_with({}));
    return round_trip(checkpoint);
  }

  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(memory_spy_buffers);
  SUITE_SYMBOL(memory_spy_refuse_sharing);
};

TEST_F(SharedMemory, LaterCallsAndFilesNeitherPinNorAllocate) {
  Checkpoint checkpoint(8 * kMiB, wide_rows);
  checkpoint.open(native_with({}));
  EXPECT_TRUE(round_trip(checkpoint));
  EXPECT_GT(driver_counters().pin_calls, 0U);
  EXPECT_GT(memory_spy_buffers(), 0U);
  for (const bool reopen : {false, true}) {
    SCOPED_TRACE(reopen ? "after another open" : "on the same handle");
    const DriverMeter meter;
    if (reopen) checkpoint.open(native_with({}));
    EXPECT_TRUE(round_trip(checkpoint));
    EXPECT_EQ(meter.read().pin_calls, 0U);
    EXPECT_EQ(memory_spy_buffers(), 0U);
  }
}

TEST_F(SharedMemory, NeedNotBePinned) {
  for (int first_able = ranks(); first_able > 0; --first_able) {
    if (rank() < first_able) software_driver()->refuse_pinning(1);
    EXPECT_TRUE(round_trip());
    EXPECT_EQ(driver_counters().pinned_bytes == 0, rank() < first_able);
    software_driver()->clear_faults();
  }
}

TEST_F(SharedMemory, ThatCudaWillNotRegisterIsPassedBy) {
  SKIP_IF(gpu().vendor() != "cuda", "needs CUDA");
  constexpr int kNotSupported = 801;
  software_driver()->inject_fault("cuMemHostRegister", 1, SOFTGPU_FAIL_FOREVER, kNotSupported);
  EXPECT_TRUE(round_trip());
  EXPECT_GT(driver_counters().faults_injected, 0U);
  software_driver()->clear_faults();
}

TEST_F(SharedMemory, ThatOneRankCannotMapLeavesTheCallToTheMpi) {
  memory_spy_refuse_sharing(rank() == ranks() - 1);
  EXPECT_FALSE(round_trip());
  // The first rank has kept its windows, and its neighbours now reach them by messages.
  memory_spy_refuse_sharing(rank() == 0);
  EXPECT_TRUE(round_trip());
  memory_spy_refuse_sharing(false);
  EXPECT_TRUE(round_trip());
}

TEST_F(SharedMemory, IsMissingAndSoAreLocks) {
  memory_spy_refuse_sharing(true);
  const StripedMount mount(instant(StripedFs::kLustre, StripedFs::kRefused));
  const View gaps{0, MPI_BYTE, make.resized(opaque_block(64), 0, 100)};
  for (const Call& call : calls_named({"write_at_all", "write_at_all_begin", "iwrite_at_all"}))
    check(in_rank_order(call, {opaque_block(16 * kKiB), 1, Memory::kDevice, gaps}));
  memory_spy_refuse_sharing(false);
}

}  // namespace
}  // namespace suite
