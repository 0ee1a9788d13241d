// The summary that is printed when a file is closed.
#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/software_driver.h"
#include "mpi/harness/summary.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

constexpr int kBytes = 512 * kKiB;

Summary summary_of_interleaved_write(const Hints& hints) {
  const auto buffer = buffer_holding(noise(kBytes, 1));
  const Scratch scratch;
  File file(scratch, hints);
  const View view = interleaved_view(rank(), 64);
  SUITE_MPI(MPI_File_set_view(file, view.displacement, MPI_BYTE, view.filetype.handle(), "native",
                              MPI_INFO_NULL));
  SUITE_MPI(perform(call_named("write_all"), {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
  return Summary([&] { file.close(); });
}

TEST(Statistics, CountEveryCallOnceOnTheHostAndOnTheDevice) {
  for (const Memory memory : {Memory::kHost, Memory::kDevice}) {
    const auto buffer = buffer_holding(noise(4000, 1), memory);
    const Scratch scratch(noise(kBytes, 2));
    File file(scratch, with_summary());
    const std::vector<Call>& calls = all_calls();
    for (const Call& call : calls) {
      SUITE_MPI(perform(call, {file, 0, buffer->data(), 1000, MPI_INT}).error);
    }
    const Summary summary([&] { file.close(); });
    const auto expected = static_cast<int64_t>(calls.size()) * ranks();
    int64_t staged_calls = 0;
    int64_t staged_bytes = 0;
    for (const char* path : {"small", "pipeline", "whole", "background", "native", "delegate"}) {
      staged_calls += summary.calls(path);
      staged_bytes += summary.bytes(path);
    }
    const bool host = memory == Memory::kHost;
    // The MPI keeps the independent calls on host memory.
    const auto independent = calls_where([](const Call& call) { return !call.collective; });
    const int64_t passed = host ? static_cast<int64_t>(independent.size()) * ranks() : 0;
    EXPECT_EQ(summary.calls("host"), passed);
    EXPECT_EQ(summary.bytes("host"), passed * 4000);
    EXPECT_EQ(staged_calls, expected - passed);
    EXPECT_EQ(staged_bytes, (expected - passed) * 4000);
  }
}

TEST(Statistics, GiveEachStageItsTimeAndTheLongestAsTheLimit) {
  SKIP_ON_ONE_RANK();
  const Summary summary = summary_of_interleaved_write(with_summary(native_with({})));
  EXPECT_EQ(summary.bytes("native"), int64_t{kBytes} * ranks());
  std::map<int64_t, std::string> by_time;
  for (const char* stage : {"classify", "device", "pack", "exchange", "file"}) {
    EXPECT_GT(summary.number("nanoseconds", stage), 0) << stage;
    by_time[summary.number("nanoseconds", stage)] = stage;
  }
  EXPECT_TRUE(summary.says("\"limit\":\"" + by_time.rbegin()->second + '"')) << summary.text();
}

TEST(Statistics, ChargeTheWaitForAKernelToTheDevice) {
  SKIP_IF(!gpu().has_default_stream(), gpu().vendor() + " has no default stream");
  constexpr int64_t kDelayUs = 400'000;
  const auto buffer = allocate(Memory::kDevice, kBytes);
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch, with_summary());
  gpu().fill_later(Stream::kDefault, *buffer, 1, kDelayUs);
  SUITE_MPI(perform(call_named("write_at"), {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
  const Summary summary([&] { file.close(); }, MPI_COMM_SELF);
  EXPECT_GT(summary.number("nanoseconds", "device"), summary.number("nanoseconds", "pack"));
  EXPECT_GE(summary.number("limit", "peak_pinned"), kBytes);
  if (gpu().control()) {
    EXPECT_EQ(summary.number("limit", "peak_pinned"), driver_counters().pinned_bytes);
  }
}

TEST(Statistics, SayInWordsWhyASlowerPathWasTaken) {
  SKIP_ON_ONE_RANK();
  const Summary summary =
      summary_of_interleaved_write({{"gpuio_stats", "1"}, {"gpuio_collective", "delegate"}});
  for (const char* words : {"delegate", "not native: gpuio_collective is delegate", "file I/O",
                            "wait for the device", "the limit", "peak pinned memory"}) {
    EXPECT_TRUE(summary.says(words)) << summary.text();
  }
}

TEST(Statistics, AreOffByDefault) { EXPECT_EQ(summary_of_interleaved_write({}).text(), ""); }

}  // namespace
}  // namespace suite
