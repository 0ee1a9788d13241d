// A long-lived process: many files, and a fork in mid-transfer.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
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

// The heap's growth for each step, in the median batch: the MPI's pools grow and shrink in jumps.
template <class Step>
int64_t steady_growth(int steps, Step step) {
  constexpr int kBatches = 10;
  const int batch = steps / kBatches;
  std::array<int64_t, kBatches> growths{};
  int done = 0;
  for (int64_t& growth : growths) {
    growth = -heap_bytes();
    for (int i = 0; i < batch; ++i) step(done++);
    growth += heap_bytes();
  }
  std::sort(growths.begin(), growths.end());
  return (growths[kBatches / 2] + batch / 2) / batch;
}

// UCX makes a pool for each size of message when one first arrives before its receive is posted.
// The pools take up to 144 KiB each and timing decides when, so they are made before measuring.
void receive_early_messages_of_each_size() {
  constexpr int kLargest = 64 * kKiB;
  const int next = (rank() + 1) % ranks();
  const int previous = (rank() + ranks() - 1) % ranks();
  const Bytes sent(kLargest);
  Bytes received(kLargest);
  for (int size = 1; size <= kLargest; size *= 2) {
    MPI_Request send = MPI_REQUEST_NULL;
    SUITE_MPI(MPI_Isend(sent.data(), size, MPI_BYTE, next, 0, MPI_COMM_WORLD, &send));
    SUITE_MPI(MPI_Probe(previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    SUITE_MPI(
        MPI_Recv(received.data(), size, MPI_BYTE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    SUITE_MPI(MPI_Wait(&send, MPI_STATUS_IGNORE));
  }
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
  const auto set_view = [&](MPI_File file) {
    SUITE_MPI(MPI_File_set_view(file, view.displacement, MPI_BYTE, view.filetype.handle(), "native",
                                MPI_INFO_NULL));
  };
  const auto run = [&](int cycle) {
    const File file(scratch, native_with({}));
    set_view(file);
    SUITE_MPI(
        perform(calls[cycle % calls.size()], {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
  };
  receive_early_messages_of_each_size();
  for (int cycle = 0; cycle < kWarmUp; ++cycle) run(cycle);
  // On UCX, MPICH 4.0 loses 64 bytes for each noncontiguous datatype, in about half of all
  // processes. ROMIO commits one in each of these calls, and gpuio asks for the view once.
  const auto without_gpuio = [&](int) {
    const File file(scratch, {{"gpuio_enable", "false"}});
    set_view(file);
    MPI_Offset displacement = 0;
    MPI_Datatype etype = MPI_DATATYPE_NULL;
    MPI_Datatype filetype = MPI_DATATYPE_NULL;
    std::array<char, MPI_MAX_DATAREP_STRING + 1> datarep{};
    SUITE_MPI(MPI_File_get_view(file, &displacement, &etype, &filetype, datarep.data()));
    if (filetype != MPI_BYTE) MPI_Type_free(&filetype);
  };
  const int64_t mpis_leak = (steady_growth(1000, without_gpuio) + 16) / 32 * 32;
  const Holdings before = Holdings::now();
  const int64_t mapped = mappings();
  const int64_t heap = heap_bytes();
  const int64_t leak = steady_growth(cycles, run) - mpis_leak;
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
  // The smallest block is 32 bytes, and only one of the calls might lose it.
  EXPECT_LT(leak * static_cast<int64_t>(calls.size()), 30) << "bytes of heap a round of calls";
  EXPECT_LT(mpis_leak, 256) << "bytes of heap for each open of a file that gpuio leaves alone";
  // A container that doubles would hide from the median.
  EXPECT_LT(growth, 128 * kKiB + cycles / 2) << "bytes of heap in " << cycles << " cycles";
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
