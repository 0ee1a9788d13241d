// A file that is tied to the application's stream, event or context.
#include "mpi/background/held.h"
#include "mpi/harness/calls.h"
#include "mpi/harness/file.h"
#include "mpi/harness/software_driver.h"

namespace suite {
namespace {

constexpr int kBytes = 40'000;
constexpr int kOld = 1;
constexpr int kFromKernel = 2;
constexpr int kInFile = 3;

TEST(StreamOrder, EveryCallFollowsTheFilesStreamWithNoDeviceWideWait) {
  for (const Call& call : all_calls()) {
    SCOPED_TRACE(call.name);
    const auto buffer = buffer_holding(Bytes(kBytes, kOld));
    const Scratch scratch(Bytes(size_t{kBytes} * ranks(), kInFile));
    File file(scratch, {{"gpuio_sync", "device"}});
    const MPI_Offset offset = MPI_Offset{kBytes} * rank();
    // Later calls take shorter ways than a file's first.
    SUITE_MPI(MPI_File_read_at(file, 0, buffer->data(), 8, MPI_BYTE, MPI_STATUS_IGNORE));
    seek_for(call, file, call.shared() ? 0 : offset);
    gpu().fill_later(Stream::kUnordered, *buffer, kFromKernel, 10'000);
    tie(file);
    const DriverMeter meter;
    EXPECT_MPI_SUCCESS(perform(call, {file, offset, buffer->data(), kBytes, MPI_BYTE}).error);
    EXPECT_EQ(meter.read().device_syncs, 0U);
    gpu().finish_fills();
    file.close();
    const int expected = call.writes ? kFromKernel : kInFile;
    EXPECT_BYTES(contents(*buffer), Bytes(kBytes, expected));
    EXPECT_BYTES(scratch.contents(), Bytes(size_t{kBytes} * ranks(), expected));
  }
}

// As on Grace Hopper, where a kernel may fill any memory. Here a thread does, before the kernel
// ends.
TEST(StreamOrder, TheTieHoldsForHostMemory) {
  SKIP_ON_REAL_GPU();
  for (const Memory memory : {Memory::kHost, Memory::kPinned}) {
    for (const Call& call : calls_where([](const Call& call) { return call.writes; })) {
      SCOPED_TRACE(call.name + " of " + name_of(memory) + " memory");
      const auto buffer = buffer_holding(Bytes(kBytes, kOld), memory);
      const auto other = buffer_holding(Bytes(kBytes, kOld));
      const Scratch scratch;
      File file(scratch);
      const MPI_Offset offset = MPI_Offset{kBytes} * rank();
      seek_for(call, file, call.shared() ? 0 : offset);
      const HeldKernel kernel(*other, kFromKernel);
      tie(file);
      std::thread filler([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        std::fill_n(buffer->data(), kBytes, std::byte{kFromKernel});
        HeldKernel::release();
      });
      EXPECT_MPI_SUCCESS(perform(call, {file, offset, buffer->data(), kBytes, MPI_BYTE}).error);
      filler.join();
      file.close();
      EXPECT_BYTES(scratch.contents(), Bytes(size_t{kBytes} * ranks(), kFromKernel));
    }
  }
}

TEST(StreamOrder, TheDefaultStreamIsNotWaitedForUntilTheTieIsUndone) {
  SKIP_ON_REAL_GPU();
  SKIP_IF(!gpu().has_default_stream(), gpu().vendor() + " has no default stream");
  const auto buffer = buffer_holding(Bytes(kBytes, kOld));
  const auto busy = buffer_holding(Bytes(kBytes, kOld));
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch);
  tie(file);
  gpu().fill_later(Stream::kDefault, *busy, kFromKernel, SOFTGPU_UNTIL_RELEASED);
  for (const Call& call : calls_named({"write_at", "iread_at", "write_at_all", "write_at"})) {
    EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
  }
  EXPECT_EQ(gpu().control()->pending_work(), 1U);
  EXPECT_MPI_SUCCESS(Api().gpuio_file_order_after(file, GPUIO_DEFAULT_ORDER, nullptr));
  Transfer write(call_named("iwrite_at"), {file, 0, busy->data(), kBytes, MPI_BYTE});
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  gpu().control()->release_work();
  EXPECT_MPI_SUCCESS(write.finish().error);
  EXPECT_BYTES(scratch.contents(), Bytes(kBytes, kFromKernel));
}

TEST(StreamOrder, AReadyTransferOvertakesOneThatWaits) {
  SKIP_ON_REAL_GPU();
  const auto held = buffer_holding(Bytes(kBytes, kOld));
  const auto ready = buffer_holding(Bytes(kBytes, kInFile));
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch);
  const HeldKernel kernel(*held, kFromKernel);
  tie(file);
  Transfer first(call_named("iwrite_at"), {file, kBytes, held->data(), kBytes, MPI_BYTE});
  SUITE_MPI(Api().gpuio_file_order_after(file, GPUIO_DEFAULT_ORDER, nullptr));
  EXPECT_MPI_SUCCESS(
      perform(call_named("iwrite_at"), {file, 0, ready->data(), kBytes, MPI_BYTE}).error);
  EXPECT_BYTES(scratch.contents(), Bytes(kBytes, kInFile));
  HeldKernel::release();
  EXPECT_MPI_SUCCESS(first.finish().error);
  EXPECT_BYTES(scratch.read(kBytes, kBytes), Bytes(kBytes, kFromKernel));
}

TEST(StreamOrder, BadArgumentsAreRefused) {
  const Api api;
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch);
  const File disabled(scratch, {{"gpuio_enable", "false"}});
  int something = 0;
  for (MPI_File handle : {MPI_File{MPI_FILE_NULL}, MPI_File{disabled}}) {
    EXPECT_EQ(error_class(api.gpuio_file_order_after(handle, GPUIO_CUDA_STREAM, nullptr)),
              MPI_ERR_FILE);
  }
  EXPECT_EQ(error_class(api.gpuio_file_order_after(file, GPUIO_ZE_EVENT, nullptr)), MPI_ERR_ARG);
  EXPECT_EQ(error_class(api.gpuio_add_ze_context(nullptr)), MPI_ERR_ARG);
  EXPECT_EQ(error_class(api.gpuio_remove_ze_context(&something)), MPI_ERR_ARG);
}

// With SOFTGPU_ZE_STRICT_CONTEXTS=1 only the application's context knows its memory.
TEST(OwnContext, IsUsedFromItsAdditionToItsRemoval) {
  SKIP_IF(!gpu().context_handle(Memory::kDevice), "only Level Zero has such contexts");
  const Api api;
  const Bytes data = noise(kBytes, 1);
  const auto buffer = buffer_holding(data);
  const auto back = buffer_holding(Bytes(kBytes, kOld));
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch);
  const SoftgpuCounters before = driver_counters();
  EXPECT_MPI_SUCCESS(api.gpuio_add_ze_context(gpu().context_handle(Memory::kDevice)));
  EXPECT_MPI_SUCCESS(
      perform(call_named("write_at"), {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
  Transfer read(call_named("iread_at"), {file, 0, back->data(), kBytes, MPI_BYTE});
  EXPECT_MPI_SUCCESS(api.gpuio_remove_ze_context(gpu().context_handle(Memory::kDevice)));
  const SoftgpuCounters after = driver_counters();
  EXPECT_BYTES(contents(*back), data);
  EXPECT_EQ(read.finish().bytes(), kBytes);
  EXPECT_EQ(after.pinned_bytes, before.pinned_bytes);
  EXPECT_EQ(after.live_lists, before.live_lists);
  EXPECT_EQ(after.live_events, before.live_events);
}

}  // namespace
}  // namespace suite
