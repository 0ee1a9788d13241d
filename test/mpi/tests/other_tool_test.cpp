// With test/fakes/preload/libpmpi_tool.so or librecorder.so in LD_PRELOAD too, before or after
// gpuio.
#include "fakes/preload/pmpi_tool.h"
#include "mpi/gpu/library.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"

namespace suite {
namespace {

struct Tool {
  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(pmpi_tool_calls);
};

class OtherTool : public testing::Test {
  void SetUp() override {
    SKIP_IF(!dlsym(RTLD_DEFAULT, "pmpi_tool_calls"), "needs a profiler preloaded");
  }
};

std::vector<Call> profiled_calls() {
  return calls_named({"write_at", "read_at", "write_at_all", "read_at_all"});
}

TEST_F(OtherTool, DeviceDataIsRight) {
  for (const Call& call : profiled_calls())
    check(interleaved(call, {make.vector(50, 3, 5, MPI_INT), 4}, 40, chunks_of(501)));
}

void expect_seen_once(const Scenario& scenario) {
  const Tool tool;
  const uint64_t before = tool.pmpi_tool_calls();
  check(scenario);
  EXPECT_EQ(tool.pmpi_tool_calls() - before, 1U) << scenario.text();
}

TEST_F(OtherTool, SeesEachCallThatIsPassedOnOnce) {
  for (const Call& call : calls_named({"write_at", "read_at"}))
    expect_seen_once(in_rank_order(call, {MPI_INT, 600, Memory::kHost}));
}

using Recorder = OtherTool;

TEST_F(Recorder, SeesEachCallOnce) {
  for (const Call& call : profiled_calls()) {
    for (const Memory memory : {Memory::kHost, Memory::kDevice})
      expect_seen_once(interleaved(call, {MPI_INT, 600, memory}, 40));
  }
}

}  // namespace
}  // namespace suite
