// How many driver copies a layout takes. A real GPU checks the bytes, then reports a skip.
#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"
#include "mpi/model/dice.h"

namespace suite {
namespace {

constexpr int kScattered = 200'000;
constexpr uint64_t kMostScatteredCopies = 1000;

SoftgpuCounters transfer(const char* call, const Type& type) {
  return check(in_rank_order(call_named(call), {type, 1}));
}

Type irregular_doubles(bool shuffled) {
  Dice dice(1);
  Numbers places(kScattered);
  int64_t next = 0;
  for (int64_t& place : places) place = next += dice.between(2, 12);
  if (shuffled) dice.shuffle(places);
  return make.indexed_block(1, places, MPI_DOUBLE);
}

void expect_few(const SoftgpuCounters& counters) {
  EXPECT_GT(counters.copies, 0U);
  EXPECT_LE(counters.copies, kMostScatteredCopies);
}

TEST(CopyCounts, InteriorOfAFieldWithGhostCells) {
  const Type interior =
      make.subarray({132, 132, 132}, {128, 128, 128}, {2, 2, 2}, MPI_ORDER_C, MPI_DOUBLE);
  const std::vector<SoftgpuCounters> transfers{transfer("write_at", interior),
                                               transfer("read_at", interior)};
  SKIP_ON_REAL_GPU();
  for (const SoftgpuCounters& counters : transfers) {
    const auto moved = static_cast<int64_t>(counters.bytes_to_host + counters.bytes_to_device +
                                            counters.bytes_on_device);
    EXPECT_LE(counters.copies, 64U);
    EXPECT_GE(moved, interior.size());
    EXPECT_LE(moved, interior.size() * 115 / 100);
  }
}

TEST(CopyCounts, DoublesAtARegularStride) {
  const Type type = make.vector(kScattered, 1, 7, MPI_DOUBLE);
  const std::vector<SoftgpuCounters> transfers{transfer("write_at", type),
                                               transfer("read_at", type)};
  SKIP_ON_REAL_GPU();
  for (const SoftgpuCounters& counters : transfers) expect_few(counters);
}

TEST(CopyCounts, WritingDoublesFromIrregularPlaces) {
  const std::vector<SoftgpuCounters> transfers{transfer("write_at", irregular_doubles(false)),
                                               transfer("write_at", irregular_doubles(true))};
  SKIP_ON_REAL_GPU();
  for (const SoftgpuCounters& counters : transfers) expect_few(counters);
}

// The gaps may not be written, so only a batch can keep the number of calls down.
TEST(CopyCounts, ReadingDoublesIntoIrregularPlaces) {
  const SoftgpuCounters counters = transfer("read_at", irregular_doubles(false));
  SKIP_ON_REAL_GPU();
  SKIP_IF(gpu().vendor() != "cuda", "the bytes are right; the count is promised on CUDA only");
  EXPECT_GT(counters.copies, 0U);
  EXPECT_LE(counters.calls, kMostScatteredCopies);
}

}  // namespace
}  // namespace suite
