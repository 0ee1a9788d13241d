#include <numeric>

#include "tests/ze_fixture.h"

namespace {

ze_memory_type_t type_of(ze_context_handle_t context, const void* pointer,
                         ze_device_handle_t* gpu = nullptr) {
  auto properties =
      typed<ze_memory_allocation_properties_t>(ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
  EXPECT_OK(zeMemGetAllocProperties(context, pointer, &properties, gpu));
  return properties.type;
}

TEST_F(Ze, EachKindOfMemoryIsToldApart) {
  const auto on_device = typed<ze_device_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
  const auto on_host = typed<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
  void* shared = nullptr;
  EXPECT_OK(zeMemAllocShared(context, &on_device, &on_host, 8, 0, nullptr, &shared));
  EXPECT_EQ(type_of(context, device + 9), ZE_MEMORY_TYPE_DEVICE);
  EXPECT_EQ(type_of(context, shared), ZE_MEMORY_TYPE_SHARED);
  EXPECT_EQ(type_of(context, host), ZE_MEMORY_TYPE_HOST);
  EXPECT_EQ(type_of(context, &shared), ZE_MEMORY_TYPE_UNKNOWN);
  EXPECT_FALSE(kernel_can_read(device));
  EXPECT_TRUE(kernel_can_read(shared));

  void* base = nullptr;
  size_t size = 0;
  EXPECT_OK(zeMemGetAddressRange(context, device + 9, &base, &size));
  EXPECT_EQ(base, device);
  EXPECT_EQ(size, kMiB);
  ze_memory_allocation_properties_t untyped{};
  EXPECT_EQ(zeMemGetAllocProperties(context, device, &untyped, nullptr),
            ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

TEST_F(Ze, MemoryNamesItsSubDeviceAndOtherDevicesCannotReachIt) {
  std::array<ze_device_handle_t, 2> parts{};
  uint32_t count = parts.size();
  EXPECT_OK(zeDeviceGetSubDevices(gpus[1], &count, parts.data()));
  ASSERT_EQ(count, 2U);
  char* memory = allocate(context, parts[1]);
  ze_device_handle_t owner = nullptr;
  type_of(context, memory, &owner);
  EXPECT_EQ(owner, parts[1]);
  EXPECT_EQ(copy(host, memory, 8), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_OK(zeCommandListCreateImmediate(context, owner, &asynchronous, &list));
  EXPECT_OK(copy(host, memory, 8));
  EXPECT_OK(finish());
}

TEST_F(Ze, AnotherContextsMemoryIsVisibleUnlessStrict) {
  const bool strict = std::getenv("SOFTGPU_ZE_STRICT_CONTEXTS") != nullptr;
  ze_context_handle_t other = new_context();
  char* memory = allocate(other, gpus[0]);
  EXPECT_EQ(type_of(context, memory), strict ? ZE_MEMORY_TYPE_UNKNOWN : ZE_MEMORY_TYPE_DEVICE);
  EXPECT_EQ(copy(host, memory, 8), strict ? ZE_RESULT_ERROR_INVALID_ARGUMENT : ZE_RESULT_SUCCESS);
  EXPECT_EQ(copy(host, device, 8, new_event(other, 0)),
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
  EXPECT_OK(finish());
  EXPECT_OK(zeContextDestroy(other));
  EXPECT_EQ(type_of(context, memory), ZE_MEMORY_TYPE_UNKNOWN);
}

TEST_F(Ze, AnOverrunIsAcceptedAndThenFaults) {
  EXPECT_OK(copy(host, device + kMiB - 4, 8));
  EXPECT_EQ(finish(), ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(counters().violations, 1U);
}

TEST_F(Ze, ARegionCopyWritesOnlyItsBox) {
  std::iota(host, host + 24, 1);
  const ze_copy_region_t packed{0, 0, 0, 4, 3, 2};
  const ze_copy_region_t box{1, 1, 1, 4, 3, 2};
  const auto scatter = [&](const void* from, uint32_t pitch, uint32_t slice_pitch) {
    return zeCommandListAppendMemoryCopyRegion(list, device, &box, pitch, slice_pitch, from,
                                               &packed, 4, 12, nullptr, 0, nullptr);
  };
  control->watch(device, 1000);
  EXPECT_OK(scatter(host, 10, 100));
  EXPECT_OK(finish());
  EXPECT_EQ(byte_at(device + 111), 1);
  EXPECT_EQ(byte_at(device + 234), 24);
  EXPECT_EQ(control->written_bytes(device, 1000), 24U);
  EXPECT_EQ(scatter(host, 10, 105), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(scatter(host, 0, 100), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(scatter(device + 111, 10, 100), ZE_RESULT_ERROR_OVERLAPPING_REGIONS);
}

TEST_F(Ze, AFillRepeatsItsPattern) {
  EXPECT_OK(zeCommandListAppendMemoryFill(list, device, "abcd", 4, 100, nullptr, 0, nullptr));
  EXPECT_EQ(zeCommandListAppendMemoryFill(list, device, "abc", 3, 99, nullptr, 0, nullptr),
            ZE_RESULT_ERROR_INVALID_SIZE);
  EXPECT_OK(finish());
  EXPECT_EQ(byte_at(device + 99), 'd');
  EXPECT_EQ(byte_at(device + 100), 0);
}

TEST_F(Ze, FreeingDoesNotWaitAndIsAViolationWhileInUse) {
  EXPECT_OK(copy(host, device, kMiB, nullptr, events[0]));
  EXPECT_OK(zeMemFree(context, host));
  EXPECT_EQ(counters().violations, 1U);
  EXPECT_EQ(counters().pinned_bytes, 0U);
  EXPECT_OK(zeEventHostSignal(events[0]));
  EXPECT_OK(finish());
}

}  // namespace
