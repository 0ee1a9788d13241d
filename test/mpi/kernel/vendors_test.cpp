// What gpuio does on one vendor's software driver alone. Each needs the variable that it names.
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/software_driver.h"

namespace suite {
namespace {

TEST(Vendors, MemoryThatIsTheCpusTooIsNotStaged) {
  SKIP_IF(std::getenv("SOFTGPU_HIP_INTEGRATED") == nullptr, "needs SOFTGPU_HIP_INTEGRATED=1");
  constexpr int kBytes = 3 * kMiB;
  const auto buffer = allocate(Memory::kDevice, kBytes);
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch);
  int value = 0;
  for (const Call& call : calls_named({"write_at", "iwrite_at"})) {
    const DriverMeter meter;
    gpu().fill_later(Stream::kDefault, *buffer, ++value, 20'000);
    EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
    EXPECT_EQ(meter.read().copies, 0U) << call.name;
    EXPECT_BYTES(scratch.contents(), Bytes(kBytes, value)) << call.name;
  }
  check(in_rank_order(call_named("read_at"), {MPI_BYTE, kBytes}));
}

// Lustre would fail a large request with EFAULT.
TEST(Vendors, UnpinnableMemoryIsStagedThoughTheCpuCanReadIt) {
  SKIP_IF(std::getenv("SOFTGPU_HIP_INTEGRATED") == nullptr, "needs SOFTGPU_HIP_INTEGRATED=2");
  SKIP_IF(close(static_cast<int>(syscall(SYS_memfd_secret, 0))) != 0, "needs memfd_secret");
  constexpr int kBytes = 2 * kMiB;
  for (const Call& call : calls_named({"write_at", "read_at", "iwrite_at"})) {
    const SoftgpuCounters counters = check(in_rank_order(call, {MPI_BYTE, kBytes}));
    EXPECT_EQ(counters.bytes_to_host + counters.bytes_to_device, kBytes) << call.name;
  }
}

TEST(Vendors, ScatteredPiecesArriveWhereABatchWouldFault) {
  SKIP_IF(std::getenv("SOFTGPU_CUDA_HOST_POINTERS") == nullptr,
          "needs SOFTGPU_CUDA_HOST_POINTERS=0");
  const Type pieces =
      make.hindexed({4000, 5000, 3000, 6000}, {0, 900'000, 2'000'000, 3'700'000}, MPI_BYTE);
  for (const Call& call : calls_named({"write_at", "read_at"}))
    check(in_rank_order(call, {pieces, 1}));
}

// The software drivers count a fork that copies registered pages as a broken rule.
TEST(Vendors, AForkCopiesNoPinnedPage) {
  SKIP_ON_REAL_GPU();
  constexpr int kBytes = 3 * kMiB;
  const auto buffer = buffer_holding(Bytes(kBytes, 1));
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch, {{"gpuio_write_behind", "8M"}});
  for (const Call& call : calls_named({"write_at", "read_at", "write_at"}))
    EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
  EXPECT_GT(driver_counters().pinned_bytes, uint64_t{kBytes});
  const pid_t child = fork();
  if (child == 0) _exit(0);
  EXPECT_EQ(waitpid(child, nullptr, 0), child);
  EXPECT_EQ(driver_counters().violations, 0U);
  file.close();
  EXPECT_BYTES(scratch.contents(), Bytes(kBytes, 1));
}

TEST(Vendors, ABadAddressInAHiddenContextNamesTheCure) {
  SKIP_IF(std::getenv("SOFTGPU_ZE_STRICT_CONTEXTS") == nullptr,
          "needs SOFTGPU_ZE_STRICT_CONTEXTS=1");
  const auto buffer = allocate(Memory::kDevice, kKiB);
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch);
  testing::internal::CaptureStderr();
  EXPECT_NE(perform(call_named("write_at"), {file, 0, buffer->data(), kKiB, MPI_BYTE}).error,
            MPI_SUCCESS);
  EXPECT_NE(testing::internal::GetCapturedStderr().find("gpuio_add_ze_context"), std::string::npos);
}

// Rows this wide go straight into the aggregator's shared memory, if that can be pinned.
TEST(Vendors, ANativeCollectiveCopiesEachByteOnce) {
  SKIP_ON_REAL_GPU();
  constexpr int kBytes = 2 * kMiB;
  for (const Call& call : calls_named({"write_at_all", "read_at_all"})) {
    const SoftgpuCounters counters =
        check(interleaved(call, {MPI_BYTE, kBytes}, 4 * kKiB, native_with({})));
    EXPECT_EQ(counters.bytes_to_host + counters.bytes_to_device, kBytes);
    EXPECT_EQ(counters.rows, kBytes / (4 * kKiB));
    EXPECT_EQ(counters.pageable_copies, 0U);
    EXPECT_LE(counters.copies, 8U);
  }
}

}  // namespace
}  // namespace suite
