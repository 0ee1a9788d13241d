// The bounce buffer and its pool. The pool lasts as long as the process, hence Fresh.
#include <cstdlib>

#include "mpi/harness/expect.h"
#include "mpi/harness/file_spy.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/software_driver.h"

namespace suite {
namespace {

#define SKIP_UNLESS_NOTHING_IS_PINNED() \
  SKIP_ON_REAL_GPU();                   \
  SKIP_IF(driver_counters().pinned_bytes > 0, "needs a process of its own")

uint64_t peak_pinned(int bytes, const Hints& hints, const std::vector<std::string>& calls) {
  const Part part{opaque_block(kKiB), bytes / kKiB};
  uint64_t peak = 0;
  for (const Call& call : calls_named(calls)) {
    const Scenario scenario = call.collective && !call.shared()
                                  ? interleaved(call, part, 4096, hints)
                                  : in_rank_order(call, part, hints);
    peak = std::max(peak, check(scenario).peak_pinned_bytes);
  }
  return peak;
}

void expect_capped(uint64_t cap, const Hints& hints) {
  const uint64_t peak = peak_pinned(3 * kMiB, hints,
                                    {"write_at", "read_at", "write_all", "read_all",
                                     "write_ordered", "iwrite_all", "read_shared"});
  EXPECT_GT(peak, 0U);
  EXPECT_LE(peak, cap);
}

void expect_chunks_within(uint64_t limit, File& file, const Scratch& scratch) {
  constexpr int kBytes = 2 * kMiB;
  const auto buffer = buffer_holding(noise(kBytes, 1));
  for (const Call& call : calls_named({"write_at", "read_at"})) {
    SCOPED_TRACE(call.name);
    const FileSpy spy(scratch);
    const DriverMeter meter;
    EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
    EXPECT_GT(spy.report().largest_transfer, 0U);
    EXPECT_LE(spy.report().largest_transfer, limit);
    if (software_driver()) {
      EXPECT_LE(meter.read().largest_copy, limit);
      EXPECT_EQ(meter.read().pageable_copies, 0U);
    }
  }
  EXPECT_BYTES(scratch.contents(), noise(kBytes, 1));
}

TEST(BounceBuffer, NoChunkExceedsCbBufferSize) {
  for (const int size : {10'007, 64 * kKiB, kMiB}) {
    const Scratch scratch({}, MPI_COMM_SELF);
    File file(scratch, chunks_of(size));
    expect_chunks_within(size, file, scratch);
  }
}

TEST(BounceBuffer, FollowsALaterHint) {
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch, chunks_of(kMiB));
  expect_chunks_within(kMiB, file, scratch);
  file.set_info(chunks_of(32 * kKiB));
  expect_chunks_within(32 * kKiB, file, scratch);
}

TEST(BounceBuffer, IsReusedAcrossCallsAndFiles) {
  SKIP_ON_REAL_GPU();
  const Part part{opaque_block(kKiB), 1500};
  check(in_rank_order(call_named("write_at"), part));
  EXPECT_GT(driver_counters().pinned_bytes, 0U);
  for (const Call& call : calls_named({"read_at", "write", "read"}))
    EXPECT_EQ(check(in_rank_order(call, part)).pin_calls, 0U) << call.name;
}

TEST(Fresh, BounceBufferIsNoLargerThanCbBufferSize) {
  SKIP_UNLESS_NOTHING_IS_PINNED();
  const uint64_t peak = peak_pinned(3 * kMiB, chunks_of(256 * kKiB), {"write_at", "read_at"});
  EXPECT_GT(peak, 0U);
  EXPECT_LE(peak, 256U * kKiB);
}

TEST(Fresh, PoolIsCappedByDefault) {
  SKIP_UNLESS_NOTHING_IS_PINNED();
  const uint64_t peak = peak_pinned(72 * kMiB, chunks_of(512 * kMiB), {"write_at", "read_shared"});
  EXPECT_GT(peak, 0U);
  EXPECT_LE(peak, 64U * kMiB);
}

TEST(Fresh, PoolIsCappedByAHint) {
  SKIP_UNLESS_NOTHING_IS_PINNED();
  expect_capped(262144, {{"gpuio_max_pinned", "262144"}});
}

TEST(Fresh, PoolIsCappedByTheEnvironment) {
  SKIP_UNLESS_NOTHING_IS_PINNED();
  const char* cap = std::getenv("GPUIO_MAX_PINNED");
  SKIP_IF(!cap, "needs GPUIO_MAX_PINNED, in bytes");
  expect_capped(std::stoull(cap), {});
}

TEST(Fresh, EveryCallWorksWhenNothingCanBePinned) {
  SKIP_UNLESS_NOTHING_IS_PINNED();
  software_driver()->refuse_pinning(1);
  for (const Call& call : all_calls()) {
    const Part rows{make.vector(20, 100, 150, MPI_DOUBLE), 1};
    EXPECT_GT(check(in_rank_order(call, rows, chunks_of(4096))).pageable_copies, 0U) << call.name;
  }
  software_driver()->clear_faults();
}

}  // namespace
}  // namespace suite
