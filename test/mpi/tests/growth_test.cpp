// How much a process grows while it moves 512 MiB. Run each test in a process of its own, or
// memory kept from an earlier one hides in the baseline.
#include <malloc.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/pattern.h"
#include "mpi/harness/resident.h"
#include "mpi/harness/software_driver.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

constexpr int kBytes = 512 * kMiB;
// What the README claims for a page cache, and less than a MiB that it rounds away.
constexpr int64_t kAlone = 5 * kMiB;
constexpr int64_t kAggregated = 16 * kMiB;

template <class Work>
int64_t peak_resident_bytes(Work work) {
  std::atomic<bool> done{false};
  int64_t peak = 0;
  std::thread sampler([&] {
    for (; !done; std::this_thread::sleep_for(std::chrono::milliseconds(2)))
      peak = std::max(peak, resident_bytes());
  });
  work();
  done = true;
  sampler.join();
  return std::max(peak, resident_bytes());
}

void check_growth(const char* write, const char* read, bool interleave, int64_t limit) {
  const uint64_t me = rank();
  const uint64_t all = ranks();
  const PageMap map = [=](uint64_t page) {
    return interleave ? page * all + me : me * (kBytes / kPage) + page;
  };
  const auto buffer = allocate(Memory::kDevice, kBytes);
  const Scratch scratch;
  fill_pages(*buffer, map);
  const int64_t baseline = resident_bytes();
  for (const Call& call : calls_named({write, read})) {
    SCOPED_TRACE(call.name);
    if (!call.writes) fill_pages(*buffer, [](uint64_t) { return UINT64_MAX; });
    malloc_trim(0);  // What the filling has left in the heap.
    const DriverMeter meter;
    const int64_t peak = peak_resident_bytes([&] {
      const File file(scratch);
      const View view = interleave ? interleaved_view(rank(), kPage)
                                   : View{call.shared() ? 0 : int64_t{kBytes} * rank()};
      file.set_view(view);
      EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
    });
    EXPECT_LE(peak - baseline, limit);
    // A software driver's pinned pages are resident only once touched.
    EXPECT_LE(static_cast<int64_t>(meter.read().peak_pinned_bytes), limit);
  }
  EXPECT_EQ(wrong_pages(*buffer, map), 0U);
  EXPECT_EQ(scratch.size(), all * kBytes);
  if (rank() == 0) {
    EXPECT_EQ(wrong_pages(scratch), 0U);
  }
}

// Between nodes a rank has 16 MiB of windows, as much for its messages, and 8 MiB of slots. With
// `delegate` it has two slots of 8 MiB beside the MPI's 16.
int64_t aggregated_limit() {
  const char* strategy = std::getenv("GPUIO_COLLECTIVE");
  const bool delegates = strategy != nullptr && strategy == std::string("delegate");
  return nodes() > 1 || delegates ? 40 * kMiB : kAggregated;
}

TEST(Growth, MeterSeesAStagedCopy) {
  constexpr int64_t kCopy = 96 * kMiB;
  const int64_t baseline = resident_bytes();
  Bytes copy;
  EXPECT_GE(peak_resident_bytes([&] { copy.assign(kCopy, 1); }) - baseline, kCopy - 8 * kMiB);
}

TEST(Growth, Independent) { check_growth("write_at", "read", false, kAlone); }
TEST(Growth, Nonblocking) { check_growth("iwrite", "iread_at", false, kAlone); }
// The slots are an independent call's, and the ranks' messages take a little.
TEST(Growth, Collective) { check_growth("write_at_all", "read_all", false, kAlone + kMiB / 2); }
TEST(Growth, InterleavedCollective) {
  check_growth("write_all", "read_at_all", true, aggregated_limit());
}
TEST(Growth, SplitCollective) {
  check_growth("write_all_begin", "read_all_begin", true, aggregated_limit());
}
// The MPI takes some for its shared pointer.
TEST(Growth, Ordered) { check_growth("write_ordered", "read_ordered_begin", false, kAlone + kMiB); }

}  // namespace
}  // namespace suite
