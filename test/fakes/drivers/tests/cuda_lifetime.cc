#include <sys/mman.h>
#include <sys/wait.h>

#include <filesystem>
#include <thread>

#include "tests/cuda_fixture.h"

namespace {

ptrdiff_t thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

// The old library is a second driver, which no other test has touched.
TEST(OldCuda, IsInertUntilInitialisedAndLacksNewSymbols) {
  const char* path = std::getenv("SOFTGPU_OLD_CUDA");
  if (path == nullptr) GTEST_SKIP() << "SOFTGPU_OLD_CUDA does not name the library";
  const ptrdiff_t threads = thread_count();
  void* library = dlopen(path, RTLD_NOW);
  ASSERT_NE(library, nullptr) << dlerror();
  const auto ask = [&](const char* name) {
    int value = 0;
    const CUresult result = reinterpret_cast<CUresult (*)(int*)>(dlsym(library, name))(&value);
    return std::make_pair(result, value);
  };
  EXPECT_EQ(ask("cuDriverGetVersion").second, 11040);
  EXPECT_EQ(ask("cuDeviceGetCount").first, CUDA_ERROR_NOT_INITIALIZED);
  SoftgpuCounters counters{};
  control_of(path)->read_counters(&counters);
  EXPECT_EQ(counters.initialised, 0U);
  EXPECT_EQ(counters.calls, 2U);
  EXPECT_EQ(thread_count(), threads);
  EXPECT_NE(dlsym(library, "cuGetProcAddress"), nullptr);
  for (const char* name : {"cuGetProcAddress_v2", "cuCtxGetId", "cuMemcpyBatchAsync"}) {
    EXPECT_EQ(dlsym(library, name), nullptr) << name;
  }
}

TEST_F(Cuda, ANewThreadHasNoContextButMayUseAStream) {
  std::thread([&] {
    CUdeviceptr other = 0;
    EXPECT_EQ(cuMemAlloc(&other, 8), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuMemcpyDtoH(host, device, 8), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(cuMemGetAddressRange(&other, nullptr, device), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_OK(cuMemcpyDtoHAsync(host, device, 8, stream));
    EXPECT_OK(cuStreamSynchronize(stream));
  }).join();
  EXPECT_EQ(counters().violations, 3U);
  EXPECT_STREQ(control->last_violation(), "cuMemGetAddressRange_v2: no current context");
}

TEST_F(Cuda, AResetDestroysWhatTheContextOwns) {
  CUdeviceptr pooled = 0;
  EXPECT_OK(cuMemAllocAsync(&pooled, 8, stream));
  EXPECT_OK(cuDevicePrimaryCtxReset(0));
  EXPECT_EQ(counters().pinned_bytes + counters().live_streams + counters().live_events, 0U);
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);

  CUcontext again = nullptr;
  EXPECT_OK(cuDevicePrimaryCtxRetain(&again, 0));
  EXPECT_EQ(again, context);
  EXPECT_EQ(counters().contexts_created[0], 1U);
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuEventQuery(event), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuMemFree(device), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuMemFree(pooled));
  EXPECT_OK(cuDevicePrimaryCtxRelease(0));
}

TEST_F(Cuda, ForeignHandlesAreRefused) {
  EXPECT_EQ(cuStreamQuery(reinterpret_cast<CUstream>(event)), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuCtxPushCurrent(reinterpret_cast<CUcontext>(stream)), CUDA_ERROR_INVALID_CONTEXT);

  CUcontext second = nullptr;
  EXPECT_OK(cuDevicePrimaryCtxRetain(&second, 1));
  EXPECT_OK(cuCtxPushCurrent(second));
  EXPECT_EQ(cuEventRecord(event, nullptr), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_OK(cuStreamWaitEvent(nullptr, event, 0));
  EXPECT_OK(cuCtxPopCurrent(nullptr));
  EXPECT_OK(cuDevicePrimaryCtxRelease(1));
  EXPECT_EQ(counters().contexts_created[1], 1U);
}

TEST_F(Cuda, AForkMustNotCopyRegisteredPages) {
  void* pages = mmap(nullptr, kMiB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_OK(cuMemHostRegister(pages, kMiB, 0));
  for (const int advice : {MADV_NORMAL, MADV_DONTFORK}) {
    control->reset_counters();
    EXPECT_OK(madvise(pages, kMiB, advice));
    const pid_t child = fork();
    if (child == 0) _exit(0);
    EXPECT_EQ(waitpid(child, nullptr, 0), child);
    EXPECT_EQ(counters().violations, advice == MADV_NORMAL ? 1U : 0U);
  }
  EXPECT_OK(cuMemHostUnregister(pages));
  munmap(pages, kMiB);
}

TEST_F(Cuda, ACaptureForbidsUnsafeCallsUnlessTheThreadIsRelaxed) {
  for (const auto mode : {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_RELAXED}) {
    const bool relaxed = mode == CU_STREAM_CAPTURE_MODE_RELAXED;
    CUstreamCaptureMode exchanged = mode;
    CUgraph graph = nullptr;
    EXPECT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    EXPECT_OK(cuThreadExchangeStreamCaptureMode(&exchanged));
    EXPECT_EQ(cuEventQuery(event) == CUDA_SUCCESS, relaxed);
    EXPECT_EQ(cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS, relaxed);
    EXPECT_OK(cuStreamBeginCapture(stream, mode));
    EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    EXPECT_EQ(cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    EXPECT_OK(cuThreadExchangeStreamCaptureMode(&exchanged));
  }
}

TEST_F(Cuda, AForkedChildCannotUseTheDriver) {
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = cuInit(0) != CUDA_SUCCESS && cuCtxSynchronize() != CUDA_SUCCESS;
    _exit(refused ? 0 : 1);
  }
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_OK(cuCtxSynchronize());
}

TEST_F(Cuda, KernelsCannotBeLoaded) {
  CUmodule module = nullptr;
  const CUresult result = cuModuleLoadData(&module, ".version 7.0\n");
  const char* name = nullptr;
  EXPECT_OK(cuGetErrorName(result, &name));
  EXPECT_STREQ(name, "CUDA_ERROR_JIT_COMPILATION_DISABLED");
}

#if CUDA_VERSION >= 13000
TEST_F(Cuda, AResetChangesTheContextId) {
  unsigned long long before = 0;
  unsigned long long after = 0;
  EXPECT_OK(cuCtxGetId(context, &before));
  EXPECT_OK(cuDevicePrimaryCtxReset(0));
  EXPECT_EQ(cuCtxGetId(context, &after), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  EXPECT_OK(cuDevicePrimaryCtxRetain(&context, 0));
  EXPECT_OK(cuCtxGetId(context, &after));
  EXPECT_NE(before, after);
  EXPECT_OK(cuDevicePrimaryCtxRelease(0));
}

TEST_F(Cuda, GetProcAddressFollowsTheVersion) {
  const auto get = [](const char* name, int version, cuuint64_t flags = 0) {
    void* function = &version;
    EXPECT_OK(cuGetProcAddress(name, &function, version, flags, nullptr));
    return function;
  };
  const auto exported = [](const char* name) { return dlsym(RTLD_DEFAULT, name); };
  EXPECT_EQ(get("cuMemAlloc", 11000), reinterpret_cast<void*>(&cuMemAlloc));
  EXPECT_EQ(get("cuCtxSynchronize", 12000), reinterpret_cast<void*>(&cuCtxSynchronize));
  EXPECT_EQ(get("cuCtxSynchronize", 13000), reinterpret_cast<void*>(&cuCtxSynchronize_v2));
  EXPECT_NE(get("cuMemcpyBatchAsync", 12080), nullptr);
  EXPECT_NE(get("cuMemcpyBatchAsync", 12080), get("cuMemcpyBatchAsync", 13000));
  EXPECT_NE(exported("cuMemcpyDtoH_v2_ptds"), nullptr);
  EXPECT_EQ(get("cuMemcpyDtoH", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM),
            exported("cuMemcpyDtoH_v2_ptds"));
  EXPECT_EQ(get("cuCtxGetId", 11080), nullptr);
  EXPECT_EQ(get("cuNothing", 12000), nullptr);
  void* function = nullptr;
  EXPECT_EQ(cuGetProcAddress("cuInit", &function, 99000, 0, nullptr), CUDA_ERROR_INVALID_VALUE);
}
#endif

}  // namespace
