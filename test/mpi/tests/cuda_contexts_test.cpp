// CUDA's current and primary contexts.
#include "mpi/gpu/cuda_api.h"
#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"

namespace suite {
namespace {

CUcontext current_context() {
  CUcontext context = nullptr;
  SUITE_DRIVER(cuda().cuCtxGetCurrent(&context));
  return context;
}

bool primary_context_active(CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  SUITE_DRIVER(cuda().cuDevicePrimaryCtxGetState(device, &flags, &active));
  return active != 0;
}

void check_round_trip(Memory memory, CUcontext current) {
  SCOPED_TRACE(name_of(memory));
  constexpr int kBytes = 50'000;
  const Bytes data = noise(kBytes, 1);
  const auto buffer = allocate(memory, kBytes);
  const Scratch scratch(data, MPI_COMM_SELF);
  File file(scratch);
  SUITE_DRIVER(cuda().cuCtxSetCurrent(current));
  for (const Call& call : calls_named({"read", "write_all"})) {
    EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
    EXPECT_EQ(current_context(), current);
  }
  file.close();
  EXPECT_BYTES(scratch.read(kBytes, kBytes), data);
}

void check_every_kind(CUcontext current) {
  for (const Memory memory : {Memory::kDevice, Memory::kPool, Memory::kVirtual, Memory::kManaged,
                              Memory::kOtherContext, Memory::kSecondGpu}) {
    if (why_unavailable(memory).empty()) check_round_trip(memory, current);
  }
}

TEST(CudaContexts, NoneNeedBeCurrent) {
  SKIP_IF(gpu().vendor() != "cuda", "needs CUDA");
  check_every_kind(nullptr);
}

TEST(CudaContexts, TheCurrentOneStaysCurrent) {
  SKIP_IF(gpu().vendor() != "cuda", "needs CUDA");
  CUcontext unrelated = nullptr;
  SUITE_DRIVER(cuda().create_context(&unrelated, 0, 0));
  check_every_kind(unrelated);
  SUITE_DRIVER(cuda().cuCtxSetCurrent(nullptr));
}

TEST(Fresh, UsingGpu1LeavesGpu0Alone) {
  SKIP_IF(gpu().vendor() != "cuda", "needs CUDA");
  SKIP_WITHOUT(Memory::kSecondGpu);
  SKIP_IF(primary_context_active(0), "needs a process of its own");
  check_round_trip(Memory::kSecondGpu, nullptr);
  EXPECT_TRUE(primary_context_active(1));
  EXPECT_FALSE(primary_context_active(0));
  if (const SoftgpuControl* driver = gpu().control()) {
    SoftgpuCounters counters{};
    driver->read_counters(&counters);
    EXPECT_EQ(counters.contexts_created[0], 0U);
  }
}

}  // namespace
}  // namespace suite
