#include "ze/driver.h"

namespace softgpu::ze {
namespace {

ze_result_t create(ze_driver_handle_t driver, const ze_context_desc_t* description,
                   ze_context_handle_t* handle) {
  return call("zeContextCreate", [&] {
    check_driver(driver);
    structure(description, ZE_STRUCTURE_TYPE_CONTEXT_DESC);
    ze_context_handle_t& result = pointee(handle);
    result = state().contexts.add(std::make_shared<Context>());
    ++engine().counters.contexts_created[0];
  });
}

ze_result_t destroy(ze_context_handle_t context) {
  return call("zeContextDestroy", CallType::kHostOnly, [&] {
    find(state().contexts, context);
    const auto doomed = [&](const Queue& queue) {
      if (queue.context != context) return false;
      if (!queue.idle()) note_violation("the context has work in flight");
      return true;
    };
    state().queues.erase_if(doomed);
    state().lists.erase_if([&](const List& list) { return doomed(list.queue); });
    state().events.erase_if([&](const Event& event) { return event.pool->context == context; });
    state().pools.erase_if([&](const EventPool& pool) { return pool.context == context; });
    engine().memory.release_owned_by(context);
    state().contexts.erase(context);
  });
}

ze_result_t get_status(ze_context_handle_t context) {
  return call("zeContextGetStatus", [&] { find(state().contexts, context); });
}

}  // namespace

void fill_table(ze_context_dditable_t& table) {
  table.pfnCreate = create;
  table.pfnDestroy = destroy;
  table.pfnGetStatus = get_status;
}

}  // namespace softgpu::ze
