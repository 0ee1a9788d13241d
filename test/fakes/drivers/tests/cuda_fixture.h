#pragma once

#include <cuda.h>

#include "tests/fixture.h"

inline void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

// Each test has a fresh primary context with a buffer on each side.
class Cuda : public DriverTest {
 protected:
  void SetUp() override {
    control = control_of("libcuda.so.1");
    ASSERT_NE(control, nullptr) << "not the software driver";
    EXPECT_OK(cuInit(0));
    EXPECT_OK(cuDevicePrimaryCtxRetain(&context, 0));
    EXPECT_OK(cuCtxSetCurrent(context));
    EXPECT_OK(cuMemAlloc(&device, kMiB));
    EXPECT_OK(cuMemHostAlloc(reinterpret_cast<void**>(&host), kMiB, CU_MEMHOSTALLOC_PORTABLE));
    EXPECT_OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    EXPECT_OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    control->reset_counters();
  }

  void TearDown() override {
    if (control == nullptr) return;
    control->clear_faults();
    control->release_work();
    control->watch(nullptr, 0);
    EXPECT_OK(cuCtxSetCurrent(nullptr));
    EXPECT_OK(cuDevicePrimaryCtxRelease(0));
  }

  CUDA_MEMCPY2D rows_to_device(CUdeviceptr to, size_t width, size_t pitch, size_t rows) const {
    CUDA_MEMCPY2D copy{};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = host;
    copy.srcPitch = copy.WidthInBytes = width;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = to;
    copy.dstPitch = pitch;
    copy.Height = rows;
    return copy;
  }

  CUresult copy_rows(CUdeviceptr to, size_t width, size_t pitch, size_t rows) const {
    const CUDA_MEMCPY2D copy = rows_to_device(to, width, pitch, rows);
    return cuMemcpy2DAsync(&copy, stream);
  }

  CUcontext context = nullptr;
  CUdeviceptr device = 0;
  unsigned char* host = nullptr;
  CUstream stream = nullptr;
  CUevent event = nullptr;
};
