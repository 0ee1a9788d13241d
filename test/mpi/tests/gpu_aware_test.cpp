// What the native strategy hands to point-to-point calls. TEST_MPI_SUPPORTS names the vendor that
// the MPI reports, and the MPI must take device pointers whatever it reports.
#include <cstdlib>

#include "fakes/preload/message_spy.h"
#include "mpi/gpu/library.h"
#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"

namespace suite {
namespace {

constexpr int kBytes = 256 * kKiB;

class GpuAware : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_ON_REAL_GPU();
    SKIP_IF(nodes() < 2, "needs two nodes");
  }

  // With one aggregator, all the bytes of the other nodes travel.
  static Hints one_aggregator(Hints hints) {
    hints.insert({{"cb_nodes", "1"}, {"cb_buffer_size", "200000"}});
    return native_with(hints);
  }

  void expect_device_pointers(bool expected, const Hints& hints) {
    const bool remote = leader_of_node() != 0;
    Checkpoint checkpoint(kBytes);
    checkpoint.open(one_aggregator(hints));
    for (const bool writing : {true, false}) {
      SCOPED_TRACE(writing ? "write" : "read");
      message_spy_report();
      writing ? checkpoint.write() : checkpoint.read();
      const MessageSpyReport report = message_spy_report();
      EXPECT_EQ(report.device_bytes, expected && remote ? kBytes : 0);
      // Without device pointers, one rank speaks for each node.
      EXPECT_EQ(count_ranks(remote && report.messages > 0),
                expected ? count_ranks(remote) : nodes() - 1);
    }
    checkpoint.expect_file();
  }

  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(message_spy_report);
};

TEST_F(GpuAware, DevicePointersFollowTheMpisAnswer) {
  const char* supported = std::getenv("TEST_MPI_SUPPORTS");
  const char* setting = std::getenv("GPUIO_GPU_AWARE");
  expect_device_pointers(
      setting ? std::string(setting) == "true" : supported && supported == gpu().vendor(), {});
}

TEST_F(GpuAware, AHintOverridesTheAnswer) {
  expect_device_pointers(true, {{"gpuio_gpu_aware", "true"}});
  expect_device_pointers(false, {{"gpuio_gpu_aware", "false"}});
}

TEST_F(GpuAware, MessagesWaitForTheApplicationsKernel) {
  SKIP_IF(!gpu().has_default_stream(), "this vendor has no default stream");
  constexpr int kFill = 0x5a;
  constexpr uint64_t kDelayUs = 50'000;
  Checkpoint checkpoint(kBytes);
  checkpoint.open(one_aggregator({{"gpuio_gpu_aware", "true"}}));
  const auto after_kernel = [&](const char* call, int value) {
    // The aggregator's own kernel would hold the others back, and hide a missing wait.
    gpu().fill_later(Stream::kDefault, checkpoint.buffer(), value, rank() == 0 ? 0 : kDelayUs);
    EXPECT_MPI_SUCCESS(checkpoint.perform(call_named(call)).error);
    gpu().finish_fills();
    barrier();
  };
  after_kernel("write_at_all", kFill);
  EXPECT_BYTES(checkpoint.scratch().contents(), Bytes(size_t{kBytes} * ranks(), kFill));
  after_kernel("read_at_all", ~kFill & 0xff);
  EXPECT_BYTES(contents(checkpoint.buffer()), Bytes(kBytes, kFill));
}

}  // namespace
}  // namespace suite
