#include <fstream>
#include <numeric>
#include <string>

#include "tests/cuda_fixture.h"

namespace {

struct Attributes {
  uint64_t type = 0;
  uint64_t context = 0;
  uint64_t begin = 0;
  uint64_t size = 0;
  uint64_t managed = 0;
};

Attributes attributes_of(CUdeviceptr address) {
  Attributes found;
  std::array names{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT,
                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, 5> results{&found.type, &found.context, &found.begin, &found.size,
                               &found.managed};
  EXPECT_OK(cuPointerGetAttributes(names.size(), names.data(), results.data(), address));
  return found;
}

long anonymous_kib() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "RssAnon:") {
  }
  long kib = 0;
  status >> kib;
  return kib;
}

void map_granule(CUdeviceptr address, CUmemLocationType location = CU_MEM_LOCATION_TYPE_DEVICE) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = location;
  CUmemGenericAllocationHandle handle = 0;
  EXPECT_OK(cuMemCreate(&handle, 2 * kMiB, &properties, 0));
  EXPECT_OK(cuMemMap(address, 2 * kMiB, 0, handle, 0));
  EXPECT_OK(cuMemRelease(handle));
  EXPECT_EQ(cuMemsetD8(address, 0, 1), CUDA_ERROR_INVALID_VALUE) << "usable without access";
  CUmemAccessDesc access{};
  access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  EXPECT_OK(cuMemSetAccess(address, 2 * kMiB, &access, 1));
}

TEST_F(Cuda, OnlyManagedAndPinnedMemoryIsAddressable) {
  CUdeviceptr managed = 0;
  EXPECT_OK(cuMemAllocManaged(&managed, 100, CU_MEM_ATTACH_GLOBAL));
  EXPECT_FALSE(kernel_can_read(pointer(device)));
  EXPECT_TRUE(kernel_can_read(pointer(managed)));
  EXPECT_EQ(attributes_of(managed).managed, 1U);
  EXPECT_EQ(attributes_of(reinterpret_cast<CUdeviceptr>(host)).type, CU_MEMORYTYPE_HOST);
  const auto stack = reinterpret_cast<CUdeviceptr>(&managed);
  EXPECT_EQ(attributes_of(stack).type, 0U);
  unsigned type = 0;
  EXPECT_EQ(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, stack),
            CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Cuda, ALargeAllocationIsNotTheProcesssOwnGrowth) {
  const long before = anonymous_kib();
  CUdeviceptr large = 0;
  EXPECT_OK(cuMemAlloc(&large, 2304 * kMiB));
  EXPECT_OK(cuMemsetD8(large + 2300 * kMiB, 5, 4 * kMiB));
  EXPECT_EQ(byte_at(pointer(large + 2304 * kMiB - 1)), 5);
#ifndef __SANITIZE_THREAD__
  EXPECT_LT(anonymous_kib() - before, 2048);
#else
  static_cast<void>(before);
#endif
}

TEST_F(Cuda, SmallAllocationsAreAdjacentButBounded) {
  CUdeviceptr first = 0;
  CUdeviceptr second = 0;
  EXPECT_OK(cuMemAlloc(&first, 1024));
  EXPECT_OK(cuMemAlloc(&second, 1000));
  EXPECT_EQ(second, first + 1024);
  EXPECT_EQ(attributes_of(second + 10).size, 1000U);
  EXPECT_EQ(attributes_of(second + 1010).type, 0U);
  EXPECT_EQ(cuMemcpyDtoH(host, first, 1025), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(copy_rows(first, 8, 1024, 2), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(copy_rows(first + 504, 8, 512, 2));
  EXPECT_EQ(cuMemcpyDtoH(host + kMiB - 4, first, 8), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuMemFree(first));
  EXPECT_OK(cuMemAlloc(&second, 8));
  EXPECT_EQ(second, first) << "addresses are reused";
}

TEST_F(Cuda, PitchesAreLimited) {
  EXPECT_EQ(copy_rows(device, 64, 32, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(copy_rows(device + 1, 7, 13, 100));
  CUdeviceptr large = 0;
  EXPECT_OK(cuMemAlloc(&large, 2304 * kMiB));
  EXPECT_OK(copy_rows(large, 8, 2048 * kMiB, 1));
  EXPECT_EQ(copy_rows(large, 8, 2048 * kMiB, 2), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Cuda, ABoxCopyWritesOnlyItsBox) {
  std::iota(host, host + 24, 1);
  CUDA_MEMCPY3D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST;
  copy.srcHost = host;
  copy.srcPitch = copy.WidthInBytes = 4;
  copy.srcHeight = copy.Height = 3;
  copy.Depth = 2;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.dstDevice = device;
  copy.dstPitch = copy.dstHeight = 10;
  copy.dstXInBytes = copy.dstY = copy.dstZ = 1;
  control->watch(pointer(device), 1000);
  EXPECT_OK(cuMemcpy3D(&copy));
  EXPECT_EQ(byte_at(pointer(device + 111)), 1);
  EXPECT_EQ(byte_at(pointer(device + 234)), 24);
  EXPECT_EQ(control->written_bytes(pointer(device), 1000), 24U);
  EXPECT_EQ(control->written_bytes(pointer(device + 115), 6), 0U);
  EXPECT_EQ(counters().rows, 6U);
  EXPECT_EQ(counters().bytes_to_device, 24U);
  copy.dstHeight = 3;
  EXPECT_EQ(cuMemcpy3D(&copy), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Cuda, PoolMemoryHasNoContextAndIsFreedInStreamOrder) {
  CUdeviceptr pooled = 0;
  EXPECT_OK(cuMemAllocAsync(&pooled, 3000, stream));
  hold(stream, pointer(pooled), 1);
  EXPECT_OK(cuMemFreeAsync(pooled, stream));
  EXPECT_EQ(attributes_of(pooled).type, CU_MEMORYTYPE_DEVICE);
  EXPECT_EQ(attributes_of(pooled).context, 0U);
  control->release_work();
  EXPECT_OK(cuStreamSynchronize(stream));
  EXPECT_EQ(attributes_of(pooled).type, 0U);
}

TEST_F(Cuda, CopiesCrossMappingsButNotHoles) {
  CUdeviceptr range = 0;
  EXPECT_OK(cuMemAddressReserve(&range, 10 * kMiB, 0, 0, 0));
  for (const size_t offset : {0, 2, 6}) map_granule(range + offset * kMiB);
  EXPECT_EQ(attributes_of(range + 3 * kMiB).begin, range);
  EXPECT_EQ(attributes_of(range).context, 0U);
  EXPECT_EQ(attributes_of(range + 5 * kMiB).type, 0U);
  EXPECT_EQ(attributes_of(range + 5 * kMiB).size, 10 * kMiB);
  size_t size = 0;
  EXPECT_OK(cuMemGetAddressRange(nullptr, &size, range + 3 * kMiB));
  EXPECT_EQ(size, 2 * kMiB);

  std::iota(host, host + 8, 1);
  EXPECT_OK(cuMemcpyHtoD(range + 2 * kMiB - 4, host, 8));
  EXPECT_EQ(byte_at(pointer(range + 2 * kMiB)), 5);
  EXPECT_EQ(cuMemcpyHtoD(range + 4 * kMiB - 4, host, 8), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(copy_rows(range, 8, 6 * kMiB, 2), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemAddressFree(range, 10 * kMiB), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuMemUnmap(range, 4 * kMiB));
  EXPECT_OK(cuMemUnmap(range + 6 * kMiB, 2 * kMiB));
  EXPECT_OK(cuMemAddressFree(range, 10 * kMiB));
}

#if CUDA_VERSION >= 12020
TEST_F(Cuda, AHostLocatedMappingSaysHostButIsNotAddressable) {
  CUdeviceptr range = 0;
  EXPECT_OK(cuMemAddressReserve(&range, 2 * kMiB, 0, 0, 0));
  map_granule(range, CU_MEM_LOCATION_TYPE_HOST_NUMA);
  EXPECT_EQ(attributes_of(range).type, CU_MEMORYTYPE_HOST);
  EXPECT_EQ(attributes_of(range).context, 0U);
  EXPECT_FALSE(kernel_can_read(pointer(range)));
  EXPECT_OK(cuMemcpyDtoH(host, range, 64));
  EXPECT_OK(cuMemUnmap(range, 2 * kMiB));
  EXPECT_OK(cuMemAddressFree(range, 2 * kMiB));
}
#endif

TEST_F(Cuda, PinningIsCountedAndCanBeRefused) {
  std::vector<char> memory(8192);
  EXPECT_OK(cuMemHostRegister(memory.data(), 8192, 0));
  EXPECT_EQ(cuMemHostRegister(&memory[100], 8, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  EXPECT_OK(cuMemHostUnregister(memory.data()));
  EXPECT_EQ(counters().pinned_bytes, kMiB);
  EXPECT_EQ(counters().peak_pinned_bytes, kMiB + 8192);
  control->refuse_pinning(1);
  void* more = nullptr;
  EXPECT_EQ(cuMemAllocHost(&more, 8), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cuMemHostRegister(memory.data(), 8, 0), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(counters().pin_calls, 4U);
}

}  // namespace
