// When the gather and scatter kernel runs, by the statistics, and what takes over when it cannot.
#include <thread>

#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/software_driver.h"
#include "mpi/harness/summary.h"
#include "mpi/model/dice.h"

#ifdef GPUIO_HAVE_CUDA
#include "mpi/gpu/cuda_api.h"
#endif

namespace suite {
namespace {

constexpr int kPieces = 40'000;

Type field(const Type& member = MPI_DOUBLE) { return make.vector(kPieces, 1, 7, member); }

Type irregular(const Type& element = MPI_DOUBLE, int longest = 1, int pieces = kPieces) {
  Dice dice(1);
  std::vector<std::pair<int64_t, int64_t>> blocks(pieces);
  int64_t next = 0;
  for (auto& [place, length] : blocks) {
    place = next;
    length = dice.between(1, longest);
    next += length + dice.between(1, 11);
  }
  dice.shuffle(blocks);
  Numbers places;
  Numbers lengths;
  for (const auto& [place, length] : blocks) {
    places.push_back(place);
    lengths.push_back(length);
  }
  return make.indexed(lengths, places, element);
}

// Checks the file, and every byte of the buffer, gaps included.
void transfer(const Call& call, const Type& type, const Scratch& scratch, MPI_File file,
              Buffer& buffer, MPI_Offset offset = 0) {
  Bytes image = noise(buffer.size(), offset + 1);
  const int64_t origin = -hull(type.elements()).offset;
  buffer.upload(0, image.data(), image.size());
  const Bytes before = scratch.read(offset, type.size());
  EXPECT_MPI_SUCCESS(perform(call, {file, offset, buffer.data() + origin, 1, type.handle()}).error);
  if (call.writes) {
    EXPECT_BYTES(scratch.read(offset, type.size()), gather(image, origin, type.elements()));
  } else {
    scatter(before, image, origin, type.elements());
  }
  EXPECT_BYTES(contents(buffer), image);
}

Summary transfer(const char* call, const Type& type, const Hints& hints = {},
                 Memory memory = Memory::kDevice) {
  SCOPED_TRACE(call);
  const Scratch scratch(noise(type.size(), 0), MPI_COMM_SELF);
  File file(scratch, with_summary(hints));
  transfer(call_named(call), type, scratch, file, *allocate(memory, hull(type.elements()).bytes));
  return Summary([&] { file.close(); }, MPI_COMM_SELF);
}

void expect_kernel(const Type& type, const Hints& hints = {}, Memory memory = Memory::kDevice) {
  for (const char* call : {"write_at", "read_at"}) {
    const Summary summary = transfer(call, type, hints, memory);
    EXPECT_EQ(summary.bytes("kernel"), type.size()) << call << summary.text();
    EXPECT_FALSE(summary.says("no kernel")) << summary.text();
  }
}

// With no reason, the kernel must not have been wanted.
void expect_copies(const Type& type, const Hints& hints = {}, const std::string& reason = "") {
  for (const char* call : {"write_at", "read_at"}) {
    const Summary summary = transfer(call, type, hints);
    EXPECT_EQ(summary.bytes("kernel"), 0) << call << summary.text();
    EXPECT_EQ(summary.says("no kernel: " + reason), !reason.empty()) << call << summary.text();
  }
}

void expect_driver_calls(const char* function, uint64_t times) {
  if (software_driver() == nullptr) return;
  EXPECT_EQ(software_driver()->calls_of(function), times) << function;
}

struct Names {
  const char* load;
  const char* launch;
  const char* refusal;
};

Names names() {
  if (gpu().vendor() == "cuda")
    return {"cuModuleLoadData", "cuLaunchKernel", "CUDA_ERROR_JIT_COMPIL"};
  if (gpu().vendor() == "hip")
    return {"hipModuleLoadData", "hipModuleLaunchKernel", "hipErrorNoBinaryForGpu"};
  return {"zeModuleCreate", "zeCommandListAppendLaunchKernel", "ZE_RESULT_ERROR_MODULE_BUILD"};
}

uint64_t commands() {
  return driver_counters().copies + software_driver()->calls_of(names().launch);
}

// Each FreshKernel needs a process of its own.

const Hints kAlways{{"gpuio_kernel", "true"}};

TEST(Kernel, MovesOneFieldOfAnArrayOfStructs) {
  for (const Type& member : {Type(MPI_DOUBLE), Type(MPI_INT), Type(MPI_SHORT), Type(MPI_CHAR)})
    expect_kernel(field(member));
}

TEST(Kernel, MovesNarrowRowsInThreeDimensionsAndBackwards) {
  expect_kernel(make.subarray({90, 101, 16}, {80, 99, 3}, {5, 1, 2}, MPI_ORDER_C, MPI_FLOAT));
  expect_kernel(make.vector(kPieces, 2, -5, MPI_INT));
}

TEST(Kernel, MovesIrregularPieces) {
  expect_kernel(irregular());
  expect_kernel(irregular(MPI_CHAR, 9));
  expect_kernel(irregular(MPI_INT, 500, 300));
}

TEST(Kernel, KeepsADatatypesTableOnTheDevice) {
  expect_kernel(field());
  const Type type = irregular(MPI_DOUBLE, 1, 200'000);
  const Scratch scratch(noise(type.size(), 0), MPI_COMM_SELF);
  const File file(scratch);
  for (const bool first : {true, false}) {
    const auto buffer = allocate(Memory::kDevice, type.extent());
    const DriverMeter meter;
    EXPECT_MPI_SUCCESS(
        perform(call_named("read_at"), {file, 0, buffer->data(), 1, type.handle()}).error);
    if (software_driver() != nullptr) {
      EXPECT_LE(commands(), first ? 20U : 2U);
      EXPECT_EQ(meter.read().bytes_to_device, first ? 16 * 200'000U : 0U);
      RecordProperty(first ? "calls_at_first" : "calls_later",
                     static_cast<int>(meter.read().calls));
    }
    EXPECT_BYTES(gather(contents(*buffer), 0, type.elements()), scratch.contents());
  }
}

TEST(Kernel, AKeptTableServesAnyCountAlignmentAndCut) {
  const Type type = irregular(MPI_DOUBLE, 5, 2500);
  for (const int margin : {0, 3, 4}) {
    for (const Call& call : calls_named({"write_at", "read_at"})) {
      Part part{type, 3};
      part.margin = margin;
      check(in_rank_order(call, part, chunks_of(40'002)));
    }
  }
}

TEST(Kernel, ManySmallBoxesShareALaunch) {
  const Type type = irregular(make.vector(4, 1, 3, MPI_INT), 1, 2000);
  const Summary summary = transfer("read_at", type);
  EXPECT_EQ(summary.bytes("kernel"), type.size());
  EXPECT_EQ(summary.calls("kernel"), 1);
}

TEST(Kernel, MovesEachChunk) {
  Hints hints = chunks_of(64 * kKiB);
  hints.insert(kAlways.begin(), kAlways.end());
  expect_kernel(field(), hints);
  expect_kernel(irregular(), hints);
}

TEST(Kernel, ReachesEveryKindOfMemory) {
  for (const Memory memory : {Memory::kManaged, Memory::kPool, Memory::kVirtual,
                              Memory::kOtherContext, Memory::kSecondGpu}) {
    SCOPED_TRACE(name_of(memory));
    if (!why_unavailable(memory).empty()) continue;
    expect_kernel(make.vector(8000, 1, 70, MPI_DOUBLE), {}, memory);
    expect_kernel(irregular(MPI_DOUBLE, 1, 4000), {}, memory);
  }
}

TEST(Kernel, LeavesWideRowsAndFewPiecesToCopiesUnlessAsked) {
  for (const Type& type : {make.vector(300, 128, 130, MPI_DOUBLE), irregular(MPI_INT, 3, 20)}) {
    expect_copies(type);
    expect_kernel(type, kAlways);
  }
}

TEST(Kernel, CanBeTurnedOff) {
  const Hints never{{"gpuio_kernel", "false"}};
  expect_copies(field(), never);
  EXPECT_EQ(transfer("write_at", irregular(), never).bytes("spans"), irregular().size());
}

TEST(Kernel, OnAGpuThatMayBeBusyReplacesOnlyACopyForEachPiece) {
  const Hints unordered{{"gpuio_sync", "none"}};
  // The others' copy engines are taken to be so slow at narrow rows that the kernel still wins.
  if (gpu().vendor() == "cuda") expect_copies(field(), unordered);
  EXPECT_EQ(transfer("read_at", irregular(), unordered).bytes("kernel"), irregular().size());
}

TEST(Kernel, RunsAfterTheDefaultStream) {
  SKIP_IF(!gpu().has_default_stream(), gpu().vendor() + " has no default stream");
  const Type type = field();
  expect_kernel(type);
  const auto buffer = buffer_holding(noise(type.extent(), 1));
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch, with_summary());
  gpu().fill_later(Stream::kDefault, *buffer, 7, 50'000);
  EXPECT_MPI_SUCCESS(
      perform(call_named("write_at"), {file, 0, buffer->data(), 1, type.handle()}).error);
  EXPECT_EQ(Summary([&] { file.close(); }, MPI_COMM_SELF).bytes("kernel"), type.size());
  EXPECT_BYTES(scratch.contents(), Bytes(type.size(), 7));
  gpu().finish_fills();
}

TEST(Kernel, ServesSeveralThreads) {
  int level = 0;
  MPI_Query_thread(&level);
  SKIP_IF(level != MPI_THREAD_MULTIPLE, "needs MPI_THREAD_MULTIPLE: pass --threads");
  constexpr int kThreads = 4;
  const Type type = irregular();
  const Scratch scratch(noise(kThreads * type.size(), 0), MPI_COMM_SELF);
  File file(scratch, with_summary());
  std::unique_ptr<Buffer> buffers[kThreads];
  std::thread threads[kThreads];
  for (auto& buffer : buffers) buffer = allocate(Memory::kDevice, type.extent());
  for (int i = 0; i < kThreads; ++i) {
    threads[i] = std::thread([&, i] {
      for (const char* call : {"read_at", "write_at"})
        transfer(call_named(call), type, scratch, file, *buffers[i], i * type.size());
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(Summary([&] { file.close(); }, MPI_COMM_SELF).bytes("kernel"),
            2 * kThreads * type.size());
}

TEST(Kernel, AFailedLaunchIsTheCallsError) {
  SKIP_ON_REAL_GPU();
  const Type type = irregular();
  expect_kernel(type);
  const auto buffer = allocate(Memory::kDevice, type.extent());
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch);
  {
    const DriverFault fault(names().launch, 1, SOFTGPU_FAIL_ONCE);
    const int error =
        perform(call_named("write_at"), {file, 0, buffer->data(), 1, type.handle()}).error;
    EXPECT_EQ(error_class(error), MPI_ERR_IO);
    EXPECT_EQ(scratch.size(), 0U);
  }
  expect_kernel(type);
}

TEST(FreshKernel, CopiesTakeOverIfItCannotBeLoaded) {
  SKIP_IF(software_driver() == nullptr && gpu().vendor() != "cuda",
          "this driver cannot be told to refuse");
  for (const Type& type : {field(), irregular(MPI_INT, 1, 3000)})
    expect_copies(type, {}, names().refusal);
  expect_driver_calls(names().load, 1);
}

TEST(FreshKernel, CopiesTakeOverIfItsResultIsWrong) {
  SKIP_ON_REAL_GPU();
  for (const Type& type : {field(MPI_INT), irregular(MPI_INT, 1, 3000)})
    expect_copies(type, {}, "its self-check differs");
  expect_driver_calls(names().load, 1);
}

TEST(FreshKernel, WaitsForPinnedMemory) {
  expect_copies(field(), {{"gpuio_max_pinned", "0"}}, "no pinned memory is left for its self");
  expect_kernel(field());
  // The pool now keeps one block, which holds that field and no more.
  expect_copies(irregular(), {{"gpuio_max_pinned", "0"}}, "no pinned memory is left for its list");
  expect_copies(make.vector(3 * kPieces, 1, 7, MPI_DOUBLE), {{"gpuio_max_pinned", "0"}},
                "the host memory is not pinned");
}

TEST(FreshKernel, NeitherItNorItsSelfCheckWaitsForOtherStreams) {
  SKIP_ON_REAL_GPU();
  const Type type = irregular(MPI_INT, 1, 3000);
  const auto buffer = allocate(Memory::kDevice, type.extent());
  const auto unrelated = allocate(Memory::kDevice, kKiB);
  const Scratch scratch(noise(type.size(), 0), MPI_COMM_SELF);
  File file(scratch, with_summary());
  gpu().fill_later(Stream::kUnordered, *unrelated, 1, SOFTGPU_UNTIL_RELEASED);
  transfer(call_named("read_at"), type, scratch, file, *buffer);
  EXPECT_EQ(software_driver()->pending_work(), 1U);
  software_driver()->release_work();
  gpu().finish_fills();
  EXPECT_EQ(Summary([&] { file.close(); }, MPI_COMM_SELF).bytes("kernel"), type.size());
}

TEST(FreshKernel, CopiesTakeOverOnAnotherAmdChip) {
  SKIP_IF(std::getenv("SOFTGPU_HIP_CHIP") == nullptr, "needs SOFTGPU_HIP_CHIP=gfx908");
  expect_copies(field(), {}, "it is built for gfx90a, gfx942 and gfx950, and this GPU is gfx908");
}

#ifdef GPUIO_HAVE_CUDA
TEST(FreshKernel, IsLoadedAgainAfterAReset) {
  SKIP_IF(gpu().vendor() != "cuda", "needs CUDA");
  const Type type = irregular(MPI_INT, 1, 3000);
  for (int life = 0; life < 2; ++life) {
    CUcontext context = nullptr;
    SUITE_DRIVER(cuda().cuDevicePrimaryCtxRetain(&context, 0));
    SUITE_DRIVER(cuda().cuCtxSetCurrent(context));
    // The suite's own buffers use streams that a reset would destroy.
    CUdeviceptr buffer = 0;
    SUITE_DRIVER(cuda().cuMemAlloc(&buffer, type.extent()));
    const Bytes data = noise(type.size(), life);
    const Scratch scratch(data, MPI_COMM_SELF);
    File file(scratch, with_summary());
    for (const Call& call : calls_named({"read", "write"})) {
      EXPECT_MPI_SUCCESS(
          perform(call, {file, 0, reinterpret_cast<void*>(buffer), 1, type.handle()}).error);
    }
    EXPECT_EQ(Summary([&] { file.close(); }, MPI_COMM_SELF).bytes("kernel"), 2 * type.size());
    EXPECT_BYTES(scratch.read(data.size(), data.size()), data);
    SUITE_DRIVER(cuda().cuDevicePrimaryCtxReset(0));
  }
  expect_driver_calls(names().load, 2);
}
#endif

}  // namespace
}  // namespace suite
