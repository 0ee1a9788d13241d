// The software HIP runtime's own rules, in whichever flavour LD_LIBRARY_PATH selects.
#include <hip/hip_runtime_api.h>

#include <cstdlib>
#include <cstring>
#include <thread>

#include "tests/fixture.h"

namespace {

void* library() {
  static void* const handle = dlopen("libamdhip64.so", RTLD_NOW);
  return handle;
}

#define HIP(name) reinterpret_cast<decltype(&::name)>(dlsym(library(), #name))

class Hip : public DriverTest {
 protected:
  void SetUp() override {
    control = control_of("libamdhip64.so");
    ASSERT_NE(control, nullptr);
    EXPECT_OK(HIP(hipRuntimeGetVersion)(&rocm));
    rocm /= 10'000'000;
    EXPECT_OK(HIP(hipSetDevice)(0));
    EXPECT_OK(HIP(hipMalloc)(&device, kMiB));
    EXPECT_OK(HIP(hipHostMalloc)(&pinned, kMiB, 0));
    EXPECT_OK(HIP(hipStreamCreateWithFlags)(&stream, hipStreamNonBlocking));
    control->reset_counters();
  }

  void TearDown() override {
    control->release_work();
    EXPECT_OK(HIP(hipSetDevice)(0));
    EXPECT_OK(HIP(hipDeviceReset)());
  }

  // The type, or minus the error.
  static int type_of(const void* pointer) {
    hipPointerAttribute_t attributes{};
    int type = -HIP(hipPointerGetAttributes)(&attributes, pointer);
    if (type == 0) std::memcpy(&type, &attributes, sizeof type);
    return type;
  }

  int rocm = 0;
  void* device = nullptr;
  void* pinned = nullptr;
  hipStream_t stream = nullptr;
};

TEST(HipDeathTest, EvenAQueryStartsTheRuntime) {
  const auto query_between_probes = [] {
    const auto info =
        reinterpret_cast<int (*)(int, void*)>(dlsym(library(), "hsa_system_get_info"));
    uint16_t version = 0;
    const bool before = info(0, &version) == 0;
    hipPointerAttribute_t attributes{};
    static_cast<void>(HIP(hipPointerGetAttributes)(&attributes, &version));
    _exit(!before && info(0, &version) == 0 ? 0 : 1);
  };
  EXPECT_EXIT(query_between_probes(), testing::ExitedWithCode(0), "");
}

TEST_F(Hip, MemoryTypesAreNumberedByVersion) {
  const char* expected = std::getenv("TEST_ROCM");
  ASSERT_NE(expected, nullptr);
  ASSERT_EQ(std::to_string(rocm), expected);
  void* managed = nullptr;
  EXPECT_OK(HIP(hipMallocManaged)(&managed, kMiB, hipMemAttachGlobal));
  const std::vector found{type_of(&managed), type_of(pinned), type_of(device), type_of(managed)};
  EXPECT_EQ(found, (rocm == 5 ? std::vector{-1, 0, 1, 0} : std::vector{0, 1, 2, 3}));
  EXPECT_FALSE(kernel_can_read(device));
}

TEST_F(Hip, SuccessOverwritesTheLastErrorBeforeRocm7) {
  EXPECT_EQ(HIP(hipSetDevice)(-1), hipErrorInvalidDevice);
  std::thread([] { EXPECT_OK(HIP(hipGetLastError)()); }).join();
  EXPECT_EQ(HIP(hipGetStreamDeviceId)(stream), 0);
  EXPECT_EQ(HIP(hipPeekAtLastError)(), hipErrorInvalidDevice);
  EXPECT_OK(HIP(hipSetDevice)(0));
  EXPECT_EQ(HIP(hipGetLastError)(), rocm < 7 ? hipSuccess : hipErrorInvalidDevice);
  EXPECT_OK(HIP(hipGetLastError)());
}

TEST_F(Hip, OnlyBlockingStreamsFollowTheNullStream) {
  hipStream_t blocking = nullptr;
  EXPECT_OK(HIP(hipStreamCreateWithFlags)(&blocking, hipStreamDefault));
  hold(nullptr, device, 7);
  EXPECT_OK(HIP(hipMemcpyAsync)(pinned, device, 1, hipMemcpyDeviceToHost, stream));
  EXPECT_OK(HIP(hipStreamSynchronize)(stream));
  EXPECT_EQ(byte_at(pinned), 0);
  EXPECT_OK(HIP(hipMemcpyAsync)(pinned, device, 1, hipMemcpyDeviceToHost, blocking));
  EXPECT_EQ(HIP(hipStreamQuery)(blocking), hipErrorNotReady);
  control->release_work();
  EXPECT_OK(HIP(hipStreamSynchronize)(blocking));
  EXPECT_EQ(byte_at(pinned), 7);
}

TEST_F(Hip, StreamsOfOnePriorityShareFourHardwareQueues) {
  hold(stream, device, 7);
  for (const int priority : {-1, 0}) {
    int blocked = 0;
    for (int i = 0; i < 4; ++i) {
      hipStream_t other = nullptr;
      hipEvent_t event = nullptr;
      EXPECT_OK(HIP(hipStreamCreateWithPriority)(&other, hipStreamNonBlocking, priority));
      EXPECT_OK(HIP(hipEventCreateWithFlags)(&event, 0));
      EXPECT_OK(HIP(hipEventRecord)(event, other));
      blocked += HIP(hipEventQuery)(event) == hipErrorNotReady ? 1 : 0;
    }
    EXPECT_EQ(blocked, priority == 0 ? 1 : 0);
  }
}

TEST_F(Hip, SomeCallsEndACaptureEvenInRelaxedMode) {
  hipEvent_t on_null = nullptr;
  hipEvent_t on_stream = nullptr;
  for (hipEvent_t* event : {&on_null, &on_stream}) {
    EXPECT_OK(HIP(hipEventCreateWithFlags)(event, 0));
    EXPECT_OK(HIP(hipEventRecord)(*event, event == &on_null ? nullptr : stream));
  }
  const auto ends_it = [&](hipStreamCaptureMode mode, auto call) {
    EXPECT_OK(HIP(hipStreamBeginCapture)(stream, hipStreamCaptureModeGlobal));
    std::thread([&] {
      EXPECT_OK(HIP(hipThreadExchangeStreamCaptureMode)(&mode));
      static_cast<void>(call());
    }).join();
    hipGraph_t graph = nullptr;
    return HIP(hipStreamEndCapture)(stream, &graph) == hipErrorStreamCaptureInvalidated;
  };
  const auto relaxed = hipStreamCaptureModeRelaxed;
  void* more = nullptr;
  const auto allocate = [&] { return HIP(hipMalloc)(&more, 1); };
  EXPECT_TRUE(ends_it(hipStreamCaptureModeGlobal, allocate));
  EXPECT_FALSE(ends_it(relaxed, allocate));
  EXPECT_EQ(ends_it(relaxed, [&] { return HIP(hipMemcpy)(pinned, device, 1, hipMemcpyDefault); }),
            rocm >= 6);
  EXPECT_EQ(ends_it(relaxed, [&] { return HIP(hipDeviceSynchronize)(); }), rocm >= 6);
  EXPECT_EQ(ends_it(relaxed, [&] { return HIP(hipEventQuery)(on_stream); }), rocm >= 6);
  EXPECT_EQ(ends_it(relaxed, [&] { return HIP(hipEventQuery)(on_null); }), rocm >= 7);
}

TEST_F(Hip, AnEventBelongsToTheDeviceThatWasCurrent) {
  hipEvent_t event = nullptr;
  EXPECT_OK(HIP(hipSetDevice)(1));
  EXPECT_OK(HIP(hipEventCreateWithFlags)(&event, hipEventDisableTiming));
  EXPECT_EQ(HIP(hipEventRecord)(event, stream), hipErrorInvalidHandle);
  EXPECT_OK(HIP(hipEventRecord)(event, nullptr));
  EXPECT_EQ(counters().violations, 1U);
}

TEST_F(Hip, BadCopiesAreRefused) {
  const auto to_host = hipMemcpyDeviceToHost;
  EXPECT_EQ(HIP(hipMemcpy)(pinned, device, kMiB + 1, to_host), hipErrorInvalidValue);
  EXPECT_EQ(HIP(hipMemcpy)(device, pinned, 1, to_host), hipErrorInvalidValue);
  EXPECT_EQ(HIP(hipMemcpy2DAsync)(pinned, 8, device, 7, 8, 2, to_host, stream),
            hipErrorInvalidPitchValue);
  EXPECT_EQ(counters().violations, 3U);
  EXPECT_EQ(counters().copies, 0U);
}

TEST_F(Hip, AResetDestroysStreamsAndMemory) {
  EXPECT_OK(HIP(hipDeviceReset)());
  EXPECT_EQ(HIP(hipGetStreamDeviceId)(stream), -1);
  EXPECT_EQ(HIP(hipStreamSynchronize)(stream), hipErrorContextIsDestroyed);
  EXPECT_EQ(HIP(hipFree)(device), hipErrorInvalidValue);
  EXPECT_EQ(counters().pinned_bytes, 0U);
}

}  // namespace
