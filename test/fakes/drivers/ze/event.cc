#include "ze/driver.h"

namespace softgpu::ze {
namespace {

ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t* description,
                        uint32_t device_count, ze_device_handle_t* devices,
                        ze_event_pool_handle_t* handle) {
  return call("zeEventPoolCreate", [&] {
    find(state().contexts, context);
    const auto& wanted = structure(description, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
    require(wanted.count > 0 && (device_count == 0 || devices != nullptr),
            ZE_RESULT_ERROR_INVALID_SIZE, "an empty pool, or a count without devices");
    for (uint32_t i = 0; i < device_count; ++i) find_device(devices[i]);
    const bool visible = (wanted.flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0;
    ze_event_pool_handle_t& result = pointee(handle);
    result =
        state().pools.add(std::make_shared<EventPool>(EventPool{context, visible, wanted.count}));
  });
}

ze_result_t destroy_pool(ze_event_pool_handle_t handle) {
  return call("zeEventPoolDestroy", [&] {
    const auto pool = find(state().pools, handle);
    if (!pool->taken.empty()) note_violation("the pool still has events");
    state().events.erase_if([&](const Event& event) { return event.pool == pool; });
    state().pools.erase(handle);
  });
}

ze_result_t create(ze_event_pool_handle_t pool_handle, const ze_event_desc_t* description,
                   ze_event_handle_t* handle) {
  return call("zeEventCreate", [&] {
    const auto pool = find(state().pools, pool_handle);
    const uint32_t index = structure(description, ZE_STRUCTURE_TYPE_EVENT_DESC).index;
    ze_event_handle_t& result = pointee(handle);
    require_argument(index < pool->count && pool->taken.insert(index).second,
                     "an index that is taken, or outside the pool");
    result = state().events.add(std::make_shared<Event>(Event{pool, index}));
  });
}

ze_result_t destroy(ze_event_handle_t handle) {
  return call("zeEventDestroy", [&] {
    const EventPtr event = find(state().events, handle);
    if (event->signals_queued > 0) note_violation("queued work will signal the event");
    event->pool->taken.erase(event->index);
    state().events.erase(handle);
  });
}

EventPtr find_visible(ze_event_handle_t handle) {
  EventPtr event = find(state().events, handle);
  require(event->pool->host_visible, ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
          "the event's pool is not HOST_VISIBLE");
  return event;
}

int await(ze_event_handle_t handle, uint64_t timeout) {
  const SignalPtr signal = find_visible(handle)->signal;
  if (!engine().scheduler.wait({signal}, deadline_of(timeout))) return ZE_RESULT_NOT_READY;
  return finish_event(signal);
}

ze_result_t synchronize(ze_event_handle_t event, uint64_t timeout) {
  return call("zeEventHostSynchronize", [&] { return await(event, timeout); });
}

ze_result_t query(ze_event_handle_t event) {
  return call("zeEventQueryStatus", [&] { return await(event, 0); });
}

ze_result_t host_signal(ze_event_handle_t event) {
  return call("zeEventHostSignal", [&] { engine().scheduler.set(*find_visible(event)->signal); });
}

ze_result_t host_reset(ze_event_handle_t handle) {
  return call("zeEventHostReset", [&] {
    const EventPtr event = find_visible(handle);
    if (event->signals_queued > 0) note_violation("queued work will signal the event");
    event->signal->reset();
  });
}

}  // namespace

void fill_table(ze_event_pool_dditable_t& table) {
  table.pfnCreate = create_pool;
  table.pfnDestroy = destroy_pool;
}

void fill_table(ze_event_dditable_t& table) {
  table.pfnCreate = create;
  table.pfnDestroy = destroy;
  table.pfnHostSynchronize = synchronize;
  table.pfnQueryStatus = query;
  table.pfnHostSignal = host_signal;
  table.pfnHostReset = host_reset;
}

}  // namespace softgpu::ze
