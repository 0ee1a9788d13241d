#include <algorithm>
#include <limits>
#include <utility>

#include "ze/driver.h"

namespace softgpu::ze {
namespace {

// Tells the events what will happen to them, and the task to make it happen.
void attach_events(Task& task, const EventPtr& signal, const EventPtr& reset) {
  if (signal) {
    if ((signal->signal->set || signal->signals_queued > 0) && signal->resets_queued == 0) {
      note_violation("an event reused without a reset");
    }
    ++signal->signals_queued;
    task.event = signal->signal;
    task.on_finish = [signal] { --signal->signals_queued; };
  } else if (reset) {
    ++reset->resets_queued;
    task.on_finish = [reset] {
      --reset->resets_queued;
      reset->signal->reset();
    };
  }
}

ze_result_t create(ze_context_handle_t context, ze_device_handle_t device,
                   const ze_command_queue_desc_t* description, ze_command_queue_handle_t* handle) {
  return call("zeCommandQueueCreate", [&] {
    ze_command_queue_handle_t& result = pointee(handle);
    result = state().queues.add(std::make_shared<Queue>(make_queue(context, device, description)));
  });
}

ze_result_t destroy(ze_command_queue_handle_t handle) {
  return call("zeCommandQueueDestroy", [&] {
    if (!find(state().queues, handle)->idle()) note_violation("the queue has work in flight");
    state().queues.erase(handle);
  });
}

// Lists start in the order they were given, each after all that the queue had.
void run_list(Queue& queue, List& list) {
  Command join;
  join.follows_earlier = join.blocks_later = true;
  std::vector<Command> commands = list.recorded;
  for (Command& command : commands) translate(command, queue);
  for (Command& command : commands) queue.start(std::move(command));
  queue.start(std::move(join));
  list.executing = {queue.barrier};
}

ze_result_t execute(ze_command_queue_handle_t handle, uint32_t count,
                    ze_command_list_handle_t* lists, ze_fence_handle_t fence) {
  return call("zeCommandQueueExecuteCommandLists", [&] {
    const auto queue = find(state().queues, handle);
    require(count > 0 && lists != nullptr, ZE_RESULT_ERROR_INVALID_SIZE, "no lists");
    require_argument(fence == nullptr, "a fence, which this driver cannot have made");
    for (uint32_t i = 0; i < count; ++i) {
      const auto list = find(state().lists, lists[i]);
      require_argument(!list->immediate && list->closed, "not a closed regular list");
      require(list->queue.context == queue->context && list->queue.device == queue->device &&
                  list->queue.group == queue->group,
              ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
              "a list for another context, device or group");
      run_list(*queue, *list);
    }
    return queue->synchronous ? finish_queue({queue->barrier}) : 0;
  });
}

ze_result_t synchronize(ze_command_queue_handle_t handle, uint64_t timeout) {
  return call("zeCommandQueueSynchronize", [&]() -> int {
    const Signals work = find(state().queues, handle)->outstanding;
    if (!engine().scheduler.wait(work, deadline_of(timeout))) return ZE_RESULT_NOT_READY;
    return finish_queue(work);
  });
}

}  // namespace

Clock::time_point deadline_of(uint64_t timeout) {
  return deadline_after(
      Nanoseconds(std::min<uint64_t>(timeout, std::numeric_limits<int64_t>::max())));
}

bool all_set(const Signals& signals) {
  return std::all_of(signals.begin(), signals.end(), [](const auto& each) { return each->set; });
}

bool Queue::idle() const { return all_set(outstanding); }

void Queue::start(Command command) {
  Signals after;
  if (command.follows_earlier) after = std::exchange(outstanding, {});
  if (barrier) after.push_back(barrier);
  for (const EventPtr& event : command.waits) after.push_back(event->signal);
  attach_events(command.task, command.signal, command.reset);
  command.task.may_overtake = true;
  const SignalPtr done = engine().submit(std::move(command.task), after)->done;
  if (command.blocks_later) barrier = done;

  if (outstanding.size() >= prune_at) {
    const auto spent = [](const SignalPtr& signal) { return signal->spent(); };
    outstanding.erase(std::remove_if(outstanding.begin(), outstanding.end(), spent),
                      outstanding.end());
    prune_at = 2 * outstanding.size() + 16;
  }
  outstanding.push_back(done);
}

Queue make_queue(ze_context_handle_t context, ze_device_handle_t device,
                 const ze_command_queue_desc_t* description) {
  find(state().contexts, context);
  const auto& wanted = structure(description, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  require(wanted.flags <= ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY, ZE_RESULT_ERROR_INVALID_ENUMERATION,
          "flags of a later specification, such as IN_ORDER");
  require_argument(wanted.ordinal <= kCopyGroup && wanted.index == 0, "no such group or queue");
  return {context, find_device(device).index, wanted.ordinal,
          wanted.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
}

void fill_table(ze_command_queue_dditable_t& table) {
  table.pfnCreate = create;
  table.pfnDestroy = destroy;
  table.pfnExecuteCommandLists = execute;
  table.pfnSynchronize = synchronize;
}

}  // namespace softgpu::ze
