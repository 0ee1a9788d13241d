#include "tests/ze_fixture.h"

namespace {

TEST_F(Ze, CommandsAreUnorderedWithoutABarrier) {
  host[0] = 7;
  EXPECT_OK(copy(device, host, 1, nullptr, events[0]));
  EXPECT_OK(copy(host + 1, device, 1, events[1]));
  EXPECT_OK(wait(events[1]));
  EXPECT_EQ(host[1], 0);

  EXPECT_OK(zeEventHostReset(events[1]));
  EXPECT_OK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
  EXPECT_OK(copy(host + 1, device, 1, events[1]));
  EXPECT_EQ(zeEventHostSynchronize(events[1], 1'000'000), ZE_RESULT_NOT_READY);
  EXPECT_OK(zeEventHostSignal(events[0]));
  EXPECT_OK(wait(events[1]));
  EXPECT_EQ(host[1], 7);
  EXPECT_EQ(counters().violations, 0U);
}

TEST_F(Ze, NothingIsOrderedWithTheApplicationsQueue) {
  hold(nullptr, device, 7);
  EXPECT_OK(copy(host, device, 1));
  EXPECT_OK(finish());
  EXPECT_EQ(host[0], 0);
  EXPECT_EQ(control->pending_work(), 1U);
}

TEST_F(Ze, PendingWorkHoldsUpItsList) {
  if (std::getenv("ZE_ENABLE_LOADER_INTERCEPT") != nullptr) GTEST_SKIP() << "handles are wrapped";
  EXPECT_OK(control->fill_later(list, device, 7, 1, 5000));
  EXPECT_OK(finish());
  EXPECT_EQ(byte_at(device), 7);
}

TEST_F(Ze, AStaleEventReadsAsComplete) {
  EXPECT_OK(zeCommandListAppendSignalEvent(list, events[1]));
  EXPECT_OK(copy(host, device, 1, events[1], events[0]));
  EXPECT_OK(zeEventQueryStatus(events[1]));
  EXPECT_EQ(counters().violations, 1U);
  EXPECT_OK(zeEventHostSignal(events[0]));
  EXPECT_OK(finish());
  EXPECT_OK(zeCommandListAppendEventReset(list, events[1]));
  EXPECT_OK(finish());
  EXPECT_EQ(zeEventQueryStatus(events[1]), ZE_RESULT_NOT_READY);
}

TEST_F(Ze, TheHostNeedsAVisiblePoolAndALiveHandle) {
  EXPECT_EQ(zeEventQueryStatus(new_event(context, 0)),
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
  // A loader that wraps handles frees the wrapper itself.
  if (std::getenv("ZE_ENABLE_LOADER_INTERCEPT") != nullptr) return;
  EXPECT_OK(zeEventDestroy(events[0]));
  EXPECT_EQ(zeEventQueryStatus(events[0]), ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
}

TEST_F(Ze, ARegularListRunsOnlyWhenClosedAndExecuted) {
  const auto description = typed<ze_command_list_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC);
  ze_command_queue_handle_t queue = nullptr;
  EXPECT_OK(zeCommandListCreate(context, gpus[0], &description, &list));
  EXPECT_OK(zeCommandQueueCreate(context, gpus[0], &asynchronous, &queue));
  EXPECT_OK(zeCommandListAppendWaitOnEvents(list, 1, events.data()));
  EXPECT_OK(copy(device, host, 1));
  EXPECT_EQ(zeCommandQueueExecuteCommandLists(queue, 1, &list, nullptr),
            ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_OK(zeCommandListClose(list));
  EXPECT_EQ(copy(device, host, 1), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  for (const char value : {'a', 'b'}) {
    EXPECT_OK(zeCommandQueueExecuteCommandLists(queue, 1, &list, nullptr));
    EXPECT_EQ(zeCommandQueueSynchronize(queue, 0), ZE_RESULT_NOT_READY);
    host[0] = value;
    EXPECT_OK(zeEventHostSignal(events[0]));
    EXPECT_OK(zeCommandQueueSynchronize(queue, UINT64_MAX));
    EXPECT_OK(zeEventHostReset(events[0]));
    EXPECT_EQ(byte_at(device), value);
  }
  EXPECT_EQ(counters().copies, 2U);
  EXPECT_EQ(counters().live_lists, 2U);
}

TEST_F(Ze, ASynchronousListFinishesInTheCall) {
  ze_command_queue_desc_t synchronous = asynchronous;
  synchronous.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
  EXPECT_OK(zeCommandListCreateImmediate(context, gpus[0], &synchronous, &list));
  host[kMiB - 1] = 7;
  EXPECT_OK(copy(device, host, kMiB));
  EXPECT_EQ(byte_at(device + kMiB - 1), 7);
}

TEST_F(Ze, FaultsSurfaceAtTheCallOrTheWait) {
  constexpr ze_result_t kFault = ZE_RESULT_ERROR_DEVICE_LOST;
  control->inject_fault("zeCommandListAppendMemoryCopy", 1, SOFTGPU_FAIL_ONCE, kFault);
  EXPECT_EQ(copy(host, device, 1), kFault);

  host[0] = 9;
  control->inject_fault(SOFTGPU_ANY_COPY, 1, SOFTGPU_FAIL_LATE, kFault);
  EXPECT_OK(copy(host, device, 1));
  EXPECT_EQ(finish(), kFault);
  EXPECT_EQ(host[0], 9);
  EXPECT_OK(finish());

  control->inject_fault(SOFTGPU_ANY_CALL, 1, SOFTGPU_FAIL_STICKY, kFault);
  EXPECT_EQ(wait(events[0]), kFault);
  EXPECT_EQ(zeContextGetStatus(context), kFault);
}

}  // namespace
