#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"

namespace suite {
namespace {

class MemoryKinds : public testing::TestWithParam<Memory> {};

TEST_P(MemoryKinds, AreWrittenAndRead) {
  const Memory memory = GetParam();
  SKIP_WITHOUT(memory);
  // Each reaches over several 2 MiB mappings of virtual memory.
  const Part contiguous{opaque_block(1000), 4800, memory};
  const Part rows{make.vector(60, 100, 10'000, MPI_DOUBLE), 1, memory};
  const Part scattered{make.vector(5000, 1, 125, MPI_DOUBLE), 1, memory};
  for (const Call& call : calls_named({"write_at", "read_at"})) {
    for (const Part& part : {contiguous, rows, scattered}) check(in_rank_order(call, part));
  }
  for (const Call& call : calls_named({"write_all", "read_all", "iwrite_all", "iread_all"})) {
    check(interleaved(call, {MPI_DOUBLE, 5000, memory}, 400));
  }
}

INSTANTIATE_TEST_SUITE_P(, MemoryKinds,
                         testing::Values(Memory::kPinned, Memory::kDevice, Memory::kManaged,
                                         Memory::kPool, Memory::kVirtual, Memory::kOtherContext,
                                         Memory::kSecondGpu, Memory::kSubDevice),
                         [](const auto& info) { return name_of(info.param); });

TEST(HostMemory, IsNotStaged) {
  SKIP_ON_REAL_GPU();
  for (const Memory memory : {Memory::kHost, Memory::kPinned}) {
    for (const Call& call : all_calls()) {
      const SoftgpuCounters counters = check(in_rank_order(call, {MPI_INT, 1000, memory}));
      EXPECT_EQ(counters.copies, 0U) << call.name;
      EXPECT_EQ(counters.pin_calls, 0U) << call.name;
    }
  }
}

TEST(MixedMemory, OneCallSpansEveryKind) {
  constexpr int kBytes = 5000;
  std::vector<std::unique_ptr<Buffer>> buffers;
  Numbers addresses;
  for (const Memory memory :
       {Memory::kDevice, Memory::kHost, Memory::kSecondGpu, Memory::kPinned, Memory::kOtherContext,
        Memory::kManaged, Memory::kPool, Memory::kSubDevice}) {
    if (!why_unavailable(memory).empty()) continue;
    buffers.push_back(buffer_holding(Bytes(kBytes), memory));
    addresses.push_back(reinterpret_cast<int64_t>(buffers.back()->data()));
  }
  const Type type = make.hindexed_block(kBytes, addresses, MPI_BYTE);
  const Bytes data = noise(type.size(), 1);
  const Scratch scratch(data, MPI_COMM_SELF);
  File file(scratch);
  EXPECT_MPI_SUCCESS(perform(call_named("read"), {file, 0, MPI_BOTTOM, 1, type.handle()}).error);
  EXPECT_MPI_SUCCESS(perform(call_named("write"), {file, 0, MPI_BOTTOM, 1, type.handle()}).error);
  file.close();
  for (size_t i = 0; i < buffers.size(); ++i)
    EXPECT_BYTES(contents(*buffers[i]), scratch.read(i * kBytes, kBytes)) << "buffer " << i;
  EXPECT_BYTES(scratch.read(data.size(), data.size()), data);
}

TEST(MixedMemory, AnAddressIsClassifiedAfreshAfterItIsFreed) {
  for (int round = 0; round < 3; ++round) {
    for (const Memory memory :
         {Memory::kDevice, Memory::kPinned, Memory::kHost, Memory::kOtherContext}) {
      check(in_rank_order(call_named("write_at"), {MPI_INT, 1000 << round, memory}));
    }
  }
}

}  // namespace
}  // namespace suite
