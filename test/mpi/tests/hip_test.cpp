// HIP's current device, last error and resets, and the copies that it refuses.
#include "mpi/gpu/hip_api.h"
#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/software_driver.h"

namespace suite {
namespace {

// One synchronous copy, and several chunks.
constexpr int kSmall = 100;
constexpr int kLarge = 2'500'000;

// Moves every kind of memory with each kind of call, which `around` makes.
template <class Around>
void for_each_transfer(Around around) {
  for (const Memory memory :
       {Memory::kHost, Memory::kPinned, Memory::kDevice, Memory::kManaged, Memory::kSecondGpu}) {
    if (!why_unavailable(memory).empty()) continue;
    for (const int bytes : {kSmall, kLarge}) {
      SCOPED_TRACE(name_of(memory) + (", " + std::to_string(bytes)));
      const Bytes data = noise(bytes, 1);
      const auto buffer = allocate(memory, bytes);
      const Scratch scratch(data, MPI_COMM_SELF);
      File file(scratch);
      for (const char* name : {"read", "write_all", "iwrite"}) {
        around([&] {
          EXPECT_MPI_SUCCESS(
              perform(call_named(name), {file, 0, buffer->data(), bytes, MPI_BYTE}).error);
        });
      }
      around([&] { file.close(); });
      EXPECT_BYTES(scratch.read(bytes, bytes), data);
      EXPECT_BYTES(scratch.read(2 * data.size(), bytes), data);
    }
  }
}

class Hip : public testing::Test {
  void SetUp() override { SKIP_IF(gpu().vendor() != "hip", "needs HIP"); }
};

TEST_F(Hip, TheCurrentDeviceStaysCurrent) {
  SKIP_WITHOUT(Memory::kSecondGpu);
  for (const int device : {0, 1}) {
    for_each_transfer([&](auto call) {
      const OnHipDevice current(device);
      call();
      int found = -1;
      SUITE_DRIVER(hip().hipGetDevice(&found));
      EXPECT_EQ(found, device);
    });
  }
}

TEST_F(Hip, NoLastErrorIsLeftBehind) {
  for_each_transfer([](auto call) {
    static_cast<void>(hip().hipGetLastError());
    call();
    EXPECT_EQ(hip().hipGetLastError(), hipSuccess);
  });
}

TEST_F(Hip, TheApplicationsLastErrorSurvives) {
  for_each_transfer([](auto call) {
    void* too_much = nullptr;
    EXPECT_EQ(hip().hipMalloc(&too_much, size_t{1} << 50), hipErrorOutOfMemory);
    call();
    EXPECT_EQ(hip().hipGetLastError(), hipErrorOutOfMemory);
  });
}

TEST_F(Hip, AKernelOfTheCurrentGpuMayWriteToAnother) {
  SKIP_ON_REAL_GPU();
  SKIP_WITHOUT(Memory::kSecondGpu);
  constexpr int kFromKernel = 2;
  for (const int bytes : {kSmall, kLarge}) {
    for (const Call& call : calls_named({"write_at", "iwrite_at"})) {
      const auto buffer = buffer_holding(Bytes(bytes, 1), Memory::kSecondGpu);
      const Scratch scratch({}, MPI_COMM_SELF);
      File file(scratch);
      gpu().fill_later(Stream::kDefault, *buffer, kFromKernel, 20'000);
      EXPECT_MPI_SUCCESS(perform(call, {file, 0, buffer->data(), bytes, MPI_BYTE}).error);
      gpu().finish_fills();
      file.close();
      EXPECT_BYTES(scratch.contents(), Bytes(bytes, kFromKernel)) << call.name;
    }
  }
}

// The application has many streams, and its kernels occupy every hardware queue that those share.
TEST_F(Hip, ACopyDoesNotWaitBehindOtherStreamsKernels) {
  SKIP_ON_REAL_GPU();
  const Bytes data = noise(kLarge, 1);
  const auto buffer = buffer_holding(data);
  const auto other = allocate(Memory::kDevice, 1);
  const Scratch scratch({}, MPI_COMM_SELF);
  const File file(scratch, {{"gpuio_sync", "none"}});
  std::array<hipStream_t, 16> streams{};
  for (hipStream_t& stream : streams) {
    SUITE_DRIVER(hip().hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    SUITE_DRIVER(software_driver()->fill_later(stream, other->data(), 1, 1, 30'000'000));
  }
  EXPECT_MPI_SUCCESS(
      perform(call_named("write_at"), {file, 0, buffer->data(), kLarge, MPI_BYTE}).error);
  EXPECT_EQ(software_driver()->pending_work(), streams.size());
  software_driver()->release_work();
  for (hipStream_t stream : streams) SUITE_DRIVER(hip().hipStreamSynchronize(stream));
  EXPECT_BYTES(scratch.contents(), data);
}

TEST_F(Hip, ABoxMayEndInPartOfASlice) {
  constexpr int kWidth = 1000;
  constexpr int kPitch = 1024;
  constexpr int kRows = 60;
  constexpr int kSlicePitch = 100 * kPitch;
  const Type type = make.hvector(2, 1, kSlicePitch, make.vector(kRows, kWidth, kPitch, MPI_BYTE));
  const Bytes data = noise(type.size(), 1);
  Bytes expected(kSlicePitch + kRows * kPitch, 0);
  const auto buffer = buffer_holding(expected);
  for (int row = 0; row < 2 * kRows; ++row) {
    std::copy_n(&data[row * kWidth], kWidth,
                &expected[row / kRows * kSlicePitch + row % kRows * kPitch]);
  }
  const Scratch scratch(data, MPI_COMM_SELF);
  File file(scratch);
  const DriverMeter meter;
  EXPECT_MPI_SUCCESS(
      perform(call_named("read"), {file, 0, buffer->data(), 1, type.handle()}).error);
  if (software_driver()) {
    EXPECT_EQ(software_driver()->calls_of("hipMemcpy3DAsync"), 1U);
    EXPECT_EQ(meter.read().copies, 2U);
  }
  EXPECT_BYTES(contents(*buffer), expected);
}

// A reset would destroy the streams that the other tests keep.
TEST(Fresh, HipMayBeResetBetweenCalls) {
  SKIP_IF(gpu().vendor() != "hip", "needs HIP");
  SKIP_IF(testing::UnitTest::GetInstance()->test_to_run_count() > 1, "needs a process of its own");
  const Scratch scratch({}, MPI_COMM_SELF);
  File file(scratch);
  for (int life = 0; life < 3; ++life) {
    const Bytes data = noise(kLarge, life);
    void* buffer = nullptr;
    SUITE_DRIVER(hip().hipMalloc(&buffer, kLarge));
    SUITE_DRIVER(hip().hipMemcpy(buffer, data.data(), kLarge, hipMemcpyHostToDevice));
    const DriverMeter meter;
    EXPECT_MPI_SUCCESS(perform(call_named("write_at"), {file, 0, buffer, kLarge, MPI_BYTE}).error);
    EXPECT_EQ(meter.read().pageable_copies, 0U);
    EXPECT_BYTES(scratch.contents(), data);
    SUITE_DRIVER(hip().hipDeviceReset());
  }
}

}  // namespace
}  // namespace suite
