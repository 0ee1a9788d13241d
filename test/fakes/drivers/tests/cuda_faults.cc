#include "tests/cuda_fixture.h"

namespace {

constexpr CUresult kFault = CUDA_ERROR_ILLEGAL_ADDRESS;

TEST_F(Cuda, TheNthCallOfAFunctionFailsOnce) {
  control->inject_fault("cuMemcpyDtoH", 2, SOFTGPU_FAIL_ONCE, kFault);
  EXPECT_OK(cuMemcpyDtoH(host, device, 1));
  EXPECT_OK(cuMemcpyDtoHAsync(host, device, 1, nullptr));
  EXPECT_EQ(cuMemcpyDtoH(host, device, 1), kFault);
  EXPECT_OK(cuMemcpyDtoH(host, device, 1));
  EXPECT_EQ(control->calls_of("cuMemcpyDtoH"), 3U);
  EXPECT_EQ(counters().faults_injected, 1U);
}

TEST_F(Cuda, EveryCopyFailsUntilCleared) {
  control->inject_fault(SOFTGPU_ANY_COPY, 1, SOFTGPU_FAIL_FOREVER, kFault);
  EXPECT_EQ(cuMemcpyDtoH(host, device, 1), kFault);
  EXPECT_EQ(copy_rows(device, 1, 1, 1), kFault);
  EXPECT_OK(cuCtxSynchronize());
  control->clear_faults();
  EXPECT_OK(cuMemcpyDtoH(host, device, 1));
}

TEST_F(Cuda, ALateFaultSurfacesAtTheWaitAndWritesNothing) {
  host[0] = 9;
  control->inject_fault(SOFTGPU_ANY_COPY, 1, SOFTGPU_FAIL_LATE, kFault);
  EXPECT_OK(cuMemcpyDtoHAsync(host, device, 1, stream));
  EXPECT_OK(cuMemcpyDtoHAsync(host + 1, device, 1, stream));
  EXPECT_OK(cuEventRecord(event, stream));
  EXPECT_EQ(cuEventSynchronize(event), kFault);
  EXPECT_EQ(cuEventQuery(event), kFault);
  EXPECT_EQ(host[0], 9);
  EXPECT_OK(cuEventRecord(event, stream));
  EXPECT_OK(cuEventSynchronize(event));

  control->inject_fault(SOFTGPU_ANY_COPY, 1, SOFTGPU_FAIL_LATE, kFault);
  EXPECT_EQ(cuMemcpyDtoH(host, device, 1), kFault);
  EXPECT_EQ(host[0], 9);
}

TEST_F(Cuda, AStickyFaultDropsQueuedWorkAndFailsEveryCall) {
  bool ran = false;
  hold(stream, pointer(device), 7);
  EXPECT_OK(cuLaunchHostFunc(
      stream, [](void* flag) { *static_cast<bool*>(flag) = true; }, &ran));
  control->inject_fault(SOFTGPU_ANY_CALL, 1, SOFTGPU_FAIL_STICKY, kFault);
  EXPECT_EQ(cuEventQuery(event), kFault);
  EXPECT_EQ(cuStreamSynchronize(stream), kFault);
  unsigned type = 0;
  EXPECT_OK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, device));
  control->clear_faults();
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_FALSE(ran);
  EXPECT_EQ(byte_at(pointer(device)), 0);
}

}  // namespace
