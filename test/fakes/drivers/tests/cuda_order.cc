#include <chrono>
#include <thread>

#include "engine/model.h"
#include "tests/cuda_fixture.h"

namespace {

TEST_F(Cuda, ANonBlockingStreamIgnoresTheLegacyStreamUntilToldToWait) {
  hold(nullptr, pointer(device), 7);
  host[0] = 1;
  EXPECT_OK(cuMemcpyDtoHAsync(host, device, 1, stream));
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(host[0], 0);

  EXPECT_OK(cuEventRecord(event, CU_STREAM_LEGACY));
  EXPECT_OK(cuStreamWaitEvent(stream, event, 0));
  EXPECT_OK(cuMemcpyDtoHAsync(host, device, 1, stream));
  EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  EXPECT_EQ(control->pending_work(), 1U);
  control->release_work();
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(host[0], 7);
}

TEST_F(Cuda, BlockingStreamsAreOrderedWithTheLegacyStreamOnly) {
  CUstream blocking = nullptr;
  EXPECT_OK(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
  hold(blocking, pointer(device), 7);
  EXPECT_OK(cuMemcpyDtoHAsync(host, device, 1, CU_STREAM_PER_THREAD));
  EXPECT_OK(cuStreamSynchronize(CU_STREAM_PER_THREAD));
  EXPECT_EQ(cuStreamQuery(CU_STREAM_LEGACY), CUDA_ERROR_NOT_READY);

  EXPECT_OK(cuEventRecord(event, CU_STREAM_LEGACY));
  EXPECT_OK(cuMemcpyDtoHAsync(host, device, 1, CU_STREAM_PER_THREAD));
  EXPECT_EQ(cuEventQuery(event), CUDA_ERROR_NOT_READY);
  control->release_work();
  EXPECT_OK(cuStreamSynchronize(CU_STREAM_PER_THREAD));
  EXPECT_EQ(host[0], 7);
}

TEST_F(Cuda, SynchronousCallsWaitForDelayedWork) {
  EXPECT_OK(control->fill_later(nullptr, pointer(device), 7, 1, 5000));
  EXPECT_OK(cuMemcpyDtoH(host, device, 1));
  EXPECT_EQ(host[0], 7);
  EXPECT_OK(control->fill_later(stream, pointer(device), 8, 1, 5000));
  EXPECT_OK(cuStreamDestroy(stream));
  EXPECT_OK(cuCtxSynchronize());
  EXPECT_EQ(byte_at(pointer(device)), 8);
  EXPECT_EQ(counters().device_syncs, 1U);
}

TEST_F(Cuda, PinnedSourcesAreReadLateAndPageableOnesAtOnce) {
  hold(stream, pointer(device + 2), 0);
  unsigned char pageable = host[0] = 1;
  EXPECT_OK(cuMemcpyHtoDAsync(device, host, 1, stream));
  EXPECT_OK(cuMemcpyHtoDAsync(device + 1, &pageable, 1, stream));
  pageable = host[0] = 2;
  control->release_work();
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(byte_at(pointer(device)), 2);
  EXPECT_EQ(byte_at(pointer(device + 1)), 1);
  EXPECT_EQ(counters().pageable_copies, 1U);
}

TEST_F(Cuda, FreeingPinnedMemoryInUseIsAViolation) {
  hold(stream, pointer(device), 1);
  EXPECT_OK(cuMemcpyDtoHAsync(host, device, kMiB, stream));
  std::thread releaser([&] {
    while (control->calls_of("cuMemFreeHost") == 0) std::this_thread::yield();
    control->release_work();
  });
  EXPECT_OK(cuMemFreeHost(host));
  releaser.join();
  EXPECT_EQ(counters().violations, 1U);
}

TEST_F(Cuda, AHostFunctionMayNotCallTheDriver) {
  CUresult inner = CUDA_SUCCESS;
  const auto function = [](void* result) { *static_cast<CUresult*>(result) = cuCtxSynchronize(); };
  EXPECT_OK(cuLaunchHostFunc(stream, function, &inner));
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(inner, CUDA_ERROR_NOT_PERMITTED);
}

TEST_F(Cuda, CopiesAreNoFasterThanTheModel) {
  constexpr size_t kCopies = 20;
  const auto time = [&](size_t width, size_t rows) {
    const auto start = softgpu::Clock::now();
    for (size_t i = 0; i < kCopies; ++i) EXPECT_OK(copy_rows(device, width, width, rows));
    EXPECT_OK(cuStreamSynchronize(stream));
    return (softgpu::Clock::now() - start) / kCopies;
  };
  EXPECT_GE(time(1, 1), softgpu::kSubmitCost);
  EXPECT_GE(time(kMiB, 1), softgpu::copy_duration(kMiB, 1));
  EXPECT_GE(time(1, 10000), softgpu::copy_duration(10000, 10000));
}

TEST_F(Cuda, ThreadsShareTheDriver) {
  std::vector<std::thread> threads;
  for (unsigned char id = 0; id < 4; ++id) {
    threads.emplace_back([&, id] {
      EXPECT_OK(cuCtxSetCurrent(context));
      for (unsigned char value = 1; value < 200; ++value) {
        EXPECT_OK(cuMemsetD8Async(device + id, value, 1, CU_STREAM_PER_THREAD));
        EXPECT_OK(cuMemcpyDtoH(host + id, device + id, 1));
        EXPECT_EQ(host[id], value);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

#if CUDA_VERSION >= 13000
TEST_F(Cuda, ABatchIsUnorderedAndRefusesTheLegacyStream) {
  const auto source = reinterpret_cast<CUdeviceptr>(host);
  host[0] = 1;
  host[1] = 2;
  std::array to{device, device};
  std::array from{source, source + 1};
  std::array<size_t, 2> sizes{1, 1};
  CUmemcpyAttributes attributes{};
  size_t first = 0;
  const auto submit = [&](CUstream on) {
    return cuMemcpyBatchAsync(to.data(), from.data(), sizes.data(), 2, &attributes, &first, 1, on);
  };
  EXPECT_EQ(submit(stream), CUDA_ERROR_INVALID_VALUE) << "no access order";
  attributes.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  EXPECT_EQ(submit(nullptr), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(submit(stream));
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(byte_at(pointer(device)), 1);
  EXPECT_EQ(counters().copies, 2U);
}
#endif

}  // namespace
