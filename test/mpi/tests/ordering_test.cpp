// How copies are ordered with the application's own work on the GPU.
#include <cstdlib>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"

namespace suite {
namespace {

constexpr int kBytes = 40'000;
constexpr int kOld = 1;
constexpr int kFromKernel = 2;
constexpr int kInFile = 3;

// A write stores what the kernel leaves, and the kernel does not overwrite what a read brings.
void expect_after_kernel(const Call& call, Stream stream, const Hints& hints) {
  SCOPED_TRACE(call.name);
  constexpr uint64_t kDelayUs = 20'000;
  const auto buffer = buffer_holding(Bytes(kBytes, kOld));
  const Scratch scratch(Bytes(size_t{kBytes} * ranks(), kInFile));
  File file(scratch, hints);
  const MPI_Offset offset = MPI_Offset{kBytes} * rank();
  seek_for(call, file, call.shared() ? 0 : offset);
  gpu().fill_later(stream, *buffer, kFromKernel, kDelayUs);
  EXPECT_MPI_SUCCESS(perform(call, {file, offset, buffer->data(), kBytes, MPI_BYTE}).error);
  gpu().finish_fills();
  file.close();
  const int expected = call.writes ? kFromKernel : kInFile;
  EXPECT_BYTES(contents(*buffer), Bytes(kBytes, expected));
  EXPECT_BYTES(scratch.contents(), Bytes(size_t{kBytes} * ranks(), expected));
}

void expect_all_after_kernel(Stream stream, const Hints& hints) {
  for (const Call& call : calls_named(
           {"write_at", "read_at", "write_all", "read_ordered", "iwrite_at_all", "iread"})) {
    expect_after_kernel(call, stream, hints);
  }
}

// The kernel outlasts any call that does not wait for it.
void expect_no_wait(Stream stream, const Hints& hints) {
  constexpr uint64_t kDelayUs = 20'000'000;
  const auto busy = allocate(Memory::kDevice, kBytes);
  const auto buffer = buffer_holding(Bytes(kBytes, kOld));
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch, hints);
  gpu().fill_later(stream, *busy, kFromKernel, kDelayUs);
  for (const Call& call : calls_named({"write_at", "read_at_all"})) {
    EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
    EXPECT_EQ(gpu().control()->pending_work(), 1U) << call.name;
  }
  gpu().control()->release_work();
  gpu().finish_fills();
  file.close();
  EXPECT_BYTES(scratch.contents(), Bytes(kBytes, kOld));
}

class Ordering : public testing::Test {
  void SetUp() override {
    SKIP_IF(!gpu().has_default_stream(), gpu().vendor() + " has no default stream");
  }
};

TEST_F(Ordering, EveryCallFollowsTheDefaultStream) {
  for (const Call& call : all_calls()) expect_after_kernel(call, Stream::kDefault, {});
}

TEST_F(Ordering, SyncDefaultFollowsTheDefaultStream) {
  expect_all_after_kernel(Stream::kDefault, {{"gpuio_sync", "default"}});
}

TEST_F(Ordering, SyncDefaultWaitsForNoOtherStream) {
  SKIP_ON_REAL_GPU();
  expect_no_wait(Stream::kUnordered, {});
}

TEST_F(Ordering, SyncDeviceFollowsEveryStream) {
  expect_all_after_kernel(Stream::kUnordered, {{"gpuio_sync", "device"}});
  expect_all_after_kernel(Stream::kDefault, {{"gpuio_sync", "device"}});
}

TEST_F(Ordering, SyncNoneWaitsForNothing) {
  SKIP_ON_REAL_GPU();
  expect_no_wait(Stream::kDefault, {{"gpuio_sync", "none"}});
}

TEST(Fresh, SyncIsReadFromTheEnvironment) {
  SKIP_IF(!gpu().has_default_stream(), gpu().vendor() + " has no default stream");
  const char* sync = std::getenv("GPUIO_SYNC");
  SKIP_IF(!sync || std::string(sync) != "device", "needs GPUIO_SYNC=device");
  expect_all_after_kernel(Stream::kUnordered, {});
}

}  // namespace
}  // namespace suite
