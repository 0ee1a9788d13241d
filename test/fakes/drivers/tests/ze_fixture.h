#pragma once

#include <level_zero/ze_api.h>

#include <cstdlib>

#include "tests/fixture.h"

template <class Structure>
Structure typed(ze_structure_type_t type) {
  Structure structure{};
  structure.stype = type;
  return structure;
}

// Each test has a fresh context with a buffer on each side, an immediate list and three events.
class Ze : public DriverTest {
 protected:
  void SetUp() override {
    control = control_of(std::getenv("ZE_ENABLE_ALT_DRIVERS"));
    ASSERT_NE(control, nullptr) << "ZE_ENABLE_ALT_DRIVERS does not name the software driver";
    ASSERT_EQ(zeInit(ZE_INIT_FLAG_GPU_ONLY), ZE_RESULT_SUCCESS);
    uint32_t count = 1;
    EXPECT_OK(zeDriverGet(&count, &driver));
    count = gpus.size();
    EXPECT_OK(zeDeviceGet(driver, &count, gpus.data()));
    context = new_context();
    device = allocate(context, gpus[0]);
    const auto on_host = typed<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    EXPECT_OK(zeMemAllocHost(context, &on_host, kMiB, 0, reinterpret_cast<void**>(&host)));
    EXPECT_OK(zeCommandListCreateImmediate(context, gpus[0], &asynchronous, &list));
    for (ze_event_handle_t& event : events)
      event = new_event(context, ZE_EVENT_POOL_FLAG_HOST_VISIBLE);
    control->reset_counters();
  }

  void TearDown() override {
    if (context == nullptr) return;
    control->clear_faults();
    control->release_work();
    control->watch(nullptr, 0);
    EXPECT_OK(zeContextDestroy(context));
  }

  ze_context_handle_t new_context() const {
    const auto description = typed<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
    ze_context_handle_t result = nullptr;
    EXPECT_OK(zeContextCreate(driver, &description, &result));
    return result;
  }

  static char* allocate(ze_context_handle_t owner, ze_device_handle_t gpu) {
    const auto description =
        typed<ze_device_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    void* result = nullptr;
    EXPECT_OK(zeMemAllocDevice(owner, &description, kMiB, 0, gpu, &result));
    return static_cast<char*>(result);
  }

  static ze_event_handle_t new_event(ze_context_handle_t owner, ze_event_pool_flags_t flags) {
    auto of_pool = typed<ze_event_pool_desc_t>(ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
    of_pool.flags = flags;
    of_pool.count = 1;
    ze_event_pool_handle_t pool = nullptr;
    EXPECT_OK(zeEventPoolCreate(owner, &of_pool, 0, nullptr, &pool));
    const auto of_event = typed<ze_event_desc_t>(ZE_STRUCTURE_TYPE_EVENT_DESC);
    ze_event_handle_t result = nullptr;
    EXPECT_OK(zeEventCreate(pool, &of_event, &result));
    return result;
  }

  ze_result_t copy(void* to, const void* from, size_t size, ze_event_handle_t signal = nullptr,
                   ze_event_handle_t after = nullptr) const {
    return zeCommandListAppendMemoryCopy(list, to, from, size, signal, after ? 1 : 0,
                                         after ? &after : nullptr);
  }

  static ze_result_t wait(ze_event_handle_t event) {
    return zeEventHostSynchronize(event, UINT64_MAX);
  }

  ze_result_t finish() const {
    EXPECT_OK(zeCommandListAppendBarrier(list, events[2], 0, nullptr));
    const ze_result_t result = wait(events[2]);
    EXPECT_OK(zeEventHostReset(events[2]));
    return result;
  }

  const ze_command_queue_desc_t asynchronous =
      typed<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  ze_driver_handle_t driver = nullptr;
  std::array<ze_device_handle_t, 2> gpus{};
  ze_context_handle_t context = nullptr;
  char* device = nullptr;
  char* host = nullptr;
  ze_command_list_handle_t list = nullptr;
  std::array<ze_event_handle_t, 3> events{};
};
