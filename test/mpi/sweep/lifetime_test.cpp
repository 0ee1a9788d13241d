// A long-lived process: many files, and a fork in mid-transfer.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"
#include "mpi/model/view.h"
#include "mpi/sweep/holdings.h"
#include "mpi/sweep/injector.h"

namespace suite {
namespace {

// MPICH's handles are in here too.
int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

int64_t mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

// ROMIO loses a few bytes at each open, with or without gpuio.
int64_t leak_of_the_mpi(const Scratch& scratch) {
  constexpr int kOpens = 200;
  const int64_t before = heap_bytes();
  for (int i = 0; i < kOpens; ++i) File(scratch, {{"gpuio_enable", "false"}}).close();
  return std::clamp<int64_t>((heap_bytes() - before + kOpens / 2) / kOpens, 0, 256);
}

// TEST_CYCLES says how many.
TEST(Cycles, OfOpenWriteAndCloseLeakNothing) {
  constexpr int kBytes = 4 * kKiB;
  constexpr int kWarmUp = 100;
  const char* asked = std::getenv("TEST_CYCLES");
  const int cycles = asked != nullptr ? std::stoi(asked) : 2000;
  const Bytes data = noise(kBytes, rank());
  const auto buffer = buffer_holding(data);
  const Scratch scratch;
  const View view = interleaved_view(rank(), kKiB);
  const std::vector<Call> calls =
      ranks() > 1 ? calls_named({"write_all"}) : calls_named({"write", "iwrite", "iwrite_all"});
  const auto run = [&](int count) {
    for (int cycle = 0; cycle < count; ++cycle) {
      const File file(scratch, native_with({}));
      SUITE_MPI(MPI_File_set_view(file, view.displacement, MPI_BYTE, view.filetype.handle(),
                                  "native", MPI_INFO_NULL));
      SUITE_MPI(
          perform(calls[cycle % calls.size()], {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
    }
  };
  run(kWarmUp);
  const int64_t mpis_leak = leak_of_the_mpi(scratch);
  const Holdings before = Holdings::now();
  const int64_t mapped = mappings();
  const int64_t heap = heap_bytes();
  run(cycles);
  const int64_t growth = heap_bytes() - heap - cycles * mpis_leak;
  const Holdings after = Holdings::now();
  EXPECT_EQ(after.descriptors, before.descriptors);
  EXPECT_EQ(after.pinned_bytes, before.pinned_bytes);
  EXPECT_EQ(after.driver_objects, before.driver_objects);
  EXPECT_BYTES(gather(scratch.contents(), 0, view.locate(0, kBytes)), data);
  if (under_sanitizer()) {
    std::puts("skipped: the heap and the mappings, which are the sanitizer's");
    return;
  }
  // The smallest block of one call in three would come to 10 bytes a cycle.
  EXPECT_LT(growth, 16 * kKiB + cycles / 2) << "bytes of heap in " << cycles << " cycles";
  EXPECT_LE(mappings(), mapped + 4);
}

TEST(Fork, AChildThatExitsLeavesAPendingWriteToItsParent) {
  SKIP_ON_REAL_GPU();
  SKIP_IF(!gpu().has_default_stream(), "nothing holds a transfer back without a default stream");
  SKIP_IF(under_sanitizer(), "a sanitizer takes the parent's threads for the child's leaks");
  constexpr int kBytes = 64 * kKiB;
  const auto buffer = buffer_holding(Bytes(kBytes, 1));
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch);
  gpu().fill_later(Stream::kDefault, *buffer, 2, SOFTGPU_UNTIL_RELEASED);
  Transfer transfer(call_named("iwrite_at"), {file, 0, buffer->data(), kBytes, MPI_BYTE});
  const pid_t child = fork();
  if (child == 0) {
    alarm(4);  // Sooner than exit gives up on a transfer.
    std::exit(EXIT_SUCCESS);
  }
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(scratch.size(), 0U);
  gpu().control()->release_work();
  EXPECT_MPI_SUCCESS(transfer.finish().error);
  EXPECT_BYTES(scratch.contents(), Bytes(kBytes, 2));
}

}  // namespace
}  // namespace suite
