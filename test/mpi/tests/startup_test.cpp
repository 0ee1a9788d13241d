// Processes that have loaded a GPU driver but not started it. Run each alone, with --no-gpu-yet.
#include <sys/wait.h>
#include <unistd.h>

#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"

namespace suite {
namespace {

bool any_driver_initialised() {
  for (const auto& vendor : loaded_gpus()) {
    if (vendor->initialised()) return true;
  }
  return false;
}

void use_host_buffers() {
  for (const Call& call : all_calls()) check(in_rank_order(call, {MPI_INT, 1000, Memory::kHost}));
}

// In a child, so that this process's driver stays as it is.
bool child_can_use_the_gpu() {
  const pid_t child = fork();
  if (child == 0) {
    const Bytes data = noise(100, 1);
    _exit(find_gpu() && contents(*buffer_holding(data)) == data ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFEXITED(status) &&
         WEXITSTATUS(status) == EXIT_SUCCESS;
}

class Startup : public testing::Test {
  void SetUp() override {
    SKIP_IF(any_driver_initialised(), "needs a process of its own and --no-gpu-yet");
  }
};

TEST_F(Startup, HostBuffersInitialiseNoDriverAndTheGpuMayStartLater) {
  use_host_buffers();
  EXPECT_FALSE(any_driver_initialised());
  SKIP_IF(!find_gpu(), "no GPU");
  EXPECT_TRUE(any_driver_initialised());
  for (const Call& call : calls_named({"write_at", "read_all"}))
    check(in_rank_order(call, {MPI_INT, 1000}));
}

TEST_F(Startup, AChildForkedAfterHostCallsCanStartTheGpu) {
  use_host_buffers();
  const bool usable = child_can_use_the_gpu();
  SKIP_IF(!find_gpu(), "no GPU");
  EXPECT_TRUE(usable);
}

TEST_F(Startup, ARankWithoutAGpuJoinsDeviceCollectives) {
  SKIP_ON_ONE_RANK();
  // Rank 0 is the usual aggregator.
  SKIP_IF(rank() > 0 && !find_gpu(), "no GPU");
  for (const Call& call : calls_where([](const Call& call) { return call.collective; })) {
    const Part part{MPI_INT, 1000};
    Scenario scenario = call.shared() ? in_rank_order(call, part) : interleaved(call, part, 40);
    scenario.parts[0].memory = Memory::kHost;
    check(scenario);
  }
  EXPECT_EQ(any_driver_initialised(), rank() > 0);
}

}  // namespace
}  // namespace suite
