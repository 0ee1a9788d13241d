// The zeCommandListAppend calls.
#include <utility>

#include "ze/driver.h"

namespace softgpu::ze {
namespace {

struct Events {
  ze_event_handle_t signal = nullptr;
  uint32_t wait_count = 0;
  ze_event_handle_t* waits = nullptr;
};

// Counts the threads inside a list's calls, which the driver's own lock would otherwise hide.
class Caller {
 public:
  explicit Caller(ze_command_list_handle_t handle) {
    const Lock lock(engine().mutex);
    list_ = state().lists.find(handle);
    if (list_) ++list_->callers;
  }
  ~Caller() {
    const Lock lock(engine().mutex);
    if (list_) --list_->callers;
    list_.reset();
  }
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;

 private:
  std::shared_ptr<List> list_;
};

EventPtr find_event(const List& list, ze_event_handle_t handle) {
  EventPtr event = find(state().events, handle);
  require(event->pool->context == list.queue.context,
          ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, "another context's event");
  return event;
}

// `describe` fills in the command for the list.
template <class Describe>
ze_result_t append_call(const char* symbol, CallType type, ze_command_list_handle_t handle,
                        Events events, Describe describe) {
  const Caller caller(handle);
  return call(symbol, type, [&] {
    const auto list = find(state().lists, handle);
    if (list->callers > 1) note_violation("two threads in one list");
    require(events.wait_count == 0 || events.waits != nullptr, ZE_RESULT_ERROR_INVALID_SIZE,
            "a count without events");
    Command command;
    command.task.late_code = take_late_code();
    if (events.signal != nullptr) command.signal = find_event(*list, events.signal);
    for (uint32_t i = 0; i < events.wait_count; ++i) {
      command.waits.push_back(find_event(*list, events.waits[i]));
    }
    describe(command, *list);
    return append(*list, std::move(command));
  });
}

ze_result_t copy(ze_command_list_handle_t list, void* to, const void* from, size_t size,
                 ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t* waits) {
  const auto describe = [&](Command& command, const List&) {
    command.shape = {size};
    command.to = {address_of(to)};
    command.from = {address_of(from)};
  };
  return append_call("zeCommandListAppendMemoryCopy", CallType::kCopy, list,
                     {signal, wait_count, waits}, describe);
}

Shape shape_of(const ze_copy_region_t& region) {
  return {region.width, region.height, std::max<size_t>(region.depth, 1)};
}

Place place_of(const void* base, const ze_copy_region_t& region, size_t pitch, size_t slice_pitch) {
  require(base != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER, "a null address");
  require_argument(pitch > 0 || slice_pitch == 0, "a slice pitch without a pitch");
  require_argument(region.height <= 1 || pitch >= region.width, "rows that overlap");
  if (region.depth == 0) {
    slice_pitch = 0;
  } else {
    require_argument(pitch > 0 && slice_pitch % pitch == 0, "a slice pitch that is not whole rows");
    require_argument(region.depth == 1 || slice_pitch / pitch >= region.height,
                     "slices that overlap");
  }
  Place place{address_of(base), pitch, slice_pitch};
  place.address = place.row(region.originY, region.originZ) + region.originX;
  return place;
}

// Conservative: regions whose spans interleave count as overlapping.
bool overlap(const Command& copy) {
  const auto end = [&](const Place& place) {
    return place.address + place.span(copy.shape).value_or(0);
  };
  return !copy.shape.empty() && copy.to.address < end(copy.from) &&
         copy.from.address < end(copy.to);
}

// Intel's driver ends the process at the first, and copies the wrong bytes at the second.
void check_for_copy_engine(const Place& place) {
  require_argument(place.pitch <= size_t{256} << 10, "a pitch above 256 KiB on a copy engine");
  const Region* region = engine().memory.find(place.address);
  require_argument(region == nullptr || place.address - region->begin <= UINT32_MAX,
                   "a region that starts over 4 GiB into its allocation, on a copy engine");
}

ze_result_t copy_region(ze_command_list_handle_t list, void* to, const ze_copy_region_t* to_region,
                        uint32_t to_pitch, uint32_t to_slice_pitch, const void* from,
                        const ze_copy_region_t* from_region, uint32_t from_pitch,
                        uint32_t from_slice_pitch, ze_event_handle_t signal, uint32_t wait_count,
                        ze_event_handle_t* waits) {
  const auto describe = [&](Command& command, const List& on) {
    const ze_copy_region_t& target = pointee(to_region);
    const ze_copy_region_t& source = pointee(from_region);
    require_argument(target.width == source.width && target.height == source.height &&
                         target.depth == source.depth,
                     "regions of different sizes");
    command.shape = shape_of(target);
    command.to = place_of(to, target, to_pitch, to_slice_pitch);
    command.from = place_of(from, source, from_pitch, from_slice_pitch);
    require(!overlap(command), ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "the regions overlap");
    if (on.queue.group != kCopyGroup) return;
    check_for_copy_engine(command.to);
    check_for_copy_engine(command.from);
  };
  return append_call("zeCommandListAppendMemoryCopyRegion", CallType::kCopy, list,
                     {signal, wait_count, waits}, describe);
}

ze_result_t fill(ze_command_list_handle_t handle, void* to, const void* pattern,
                 size_t pattern_size, size_t size, ze_event_handle_t signal, uint32_t wait_count,
                 ze_event_handle_t* waits) {
  const auto describe = [&](Command& command, const List& list) {
    const std::byte* bytes = &pointee(static_cast<const std::byte*>(pattern));
    require(pattern_size > 0 && (pattern_size & (pattern_size - 1)) == 0 &&
                pattern_size <= max_fill_pattern(list.queue.group),
            ZE_RESULT_ERROR_INVALID_SIZE, "a pattern size that the queue's group cannot fill");
    command.shape = {size};
    command.to = {address_of(to)};
    command.pattern.assign(bytes, bytes + pattern_size);
  };
  return append_call("zeCommandListAppendMemoryFill", CallType::kPlain, handle,
                     {signal, wait_count, waits}, describe);
}

ze_result_t launch(ze_command_list_handle_t handle, ze_kernel_handle_t kernel,
                   const ze_group_count_t* groups, ze_event_handle_t signal, uint32_t wait_count,
                   ze_event_handle_t* waits) {
  const auto describe = [&](Command& command, const List& list) {
    command.task = launch_task(kernel, pointee(groups), list.queue);
  };
  return append_call("zeCommandListAppendLaunchKernel", CallType::kPlain, handle,
                     {signal, wait_count, waits}, describe);
}

// With events to wait for, a barrier waits for nothing else.
ze_result_t barrier(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t wait_count,
                    ze_event_handle_t* waits) {
  const auto describe = [&](Command& command, const List&) {
    command.follows_earlier = wait_count == 0;
    command.blocks_later = true;
  };
  return append_call("zeCommandListAppendBarrier", CallType::kPlain, list,
                     {signal, wait_count, waits}, describe);
}

ze_result_t signal_event(ze_command_list_handle_t handle, ze_event_handle_t event) {
  return append_call(
      "zeCommandListAppendSignalEvent", CallType::kPlain, handle, {},
      [&](Command& command, const List& list) { command.signal = find_event(list, event); });
}

ze_result_t reset_event(ze_command_list_handle_t handle, ze_event_handle_t event) {
  return append_call(
      "zeCommandListAppendEventReset", CallType::kPlain, handle, {},
      [&](Command& command, const List& list) { command.reset = find_event(list, event); });
}

ze_result_t wait_on_events(ze_command_list_handle_t list, uint32_t count,
                           ze_event_handle_t* events) {
  return append_call("zeCommandListAppendWaitOnEvents", CallType::kPlain, list,
                     {nullptr, count, events},
                     [](Command& command, const List&) { command.blocks_later = true; });
}

}  // namespace

void add_commands(ze_command_list_dditable_t& table) {
  table.pfnAppendMemoryCopy = copy;
  table.pfnAppendMemoryCopyRegion = copy_region;
  table.pfnAppendMemoryFill = fill;
  table.pfnAppendLaunchKernel = launch;
  table.pfnAppendBarrier = barrier;
  table.pfnAppendSignalEvent = signal_event;
  table.pfnAppendEventReset = reset_event;
  table.pfnAppendWaitOnEvents = wait_on_events;
}

}  // namespace softgpu::ze
