// The life of a command list.
#include <utility>

#include "ze/driver.h"

namespace softgpu::ze {
namespace {

void expect_idle(const List& list) {
  if (!list.queue.idle() || !all_set(list.executing)) note_violation("the list has work in flight");
}

void add_list(List list, ze_command_list_handle_t* handle) {
  ze_command_list_handle_t& result = pointee(handle);
  result = state().lists.add(std::make_shared<List>(std::move(list)));
}

ze_result_t create(ze_context_handle_t context, ze_device_handle_t device,
                   const ze_command_list_desc_t* description, ze_command_list_handle_t* handle) {
  return call("zeCommandListCreate", [&] {
    find(state().contexts, context);
    const uint32_t group =
        structure(description, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC).commandQueueGroupOrdinal;
    require_argument(group <= kCopyGroup, "no such group");
    add_list({Queue{context, find_device(device).index, group}}, handle);
  });
}

ze_result_t create_immediate(ze_context_handle_t context, ze_device_handle_t device,
                             const ze_command_queue_desc_t* description,
                             ze_command_list_handle_t* handle) {
  return call("zeCommandListCreateImmediate", [&] {
    add_list({make_queue(context, device, description), true}, handle);
  });
}

ze_result_t destroy(ze_command_list_handle_t handle) {
  return call("zeCommandListDestroy", [&] {
    expect_idle(*find(state().lists, handle));
    state().lists.erase(handle);
  });
}

ze_result_t close(ze_command_list_handle_t handle) {
  return call("zeCommandListClose", [&] {
    const auto list = find(state().lists, handle);
    list->closed = !list->immediate;
  });
}

ze_result_t reset(ze_command_list_handle_t handle) {
  return call("zeCommandListReset", [&] {
    const auto list = find(state().lists, handle);
    expect_idle(*list);
    list->recorded.clear();
    list->closed = false;
  });
}

}  // namespace

int append(List& list, Command command) {
  require_argument(!list.closed, "the list is closed");
  translate(command, list.queue);
  if (!list.immediate) {
    command.task.transfer.reset();
    list.recorded.push_back(std::move(command));
    return 0;
  }
  const bool waits = list.queue.synchronous && !command.task.kernel;
  list.queue.start(std::move(command));
  return waits ? finish_queue(Signals(list.queue.outstanding)) : 0;
}

void fill_table(ze_command_list_dditable_t& table) {
  table.pfnCreate = create;
  table.pfnCreateImmediate = create_immediate;
  table.pfnDestroy = destroy;
  table.pfnClose = close;
  table.pfnReset = reset;
  add_commands(table);
}

}  // namespace softgpu::ze
