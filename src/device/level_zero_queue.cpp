#include "device/level_zero_queue.hpp"

namespace gpuio {
namespace {

constexpr auto check = LevelZeroDriver::check;

bool is_missing(ze_result_t result) {
  return result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE ||
         result == ZE_RESULT_ERROR_UNSUPPORTED_VERSION || result == ZE_RESULT_ERROR_UNINITIALIZED;
}

}  // namespace

LevelZeroEngines LevelZeroEngines::of(const LevelZeroPlace& place) {
  constexpr const char* kAction = "listing the GPU's engines";
  std::uint32_t count = 0;
  check(place.api.zeDeviceGetCommandQueueGroupProperties(place.device, &count, nullptr), kAction);
  std::vector groups(count, described<ze_command_queue_group_properties_t>(
                                ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES));
  check(place.api.zeDeviceGetCommandQueueGroupProperties(place.device, &count, groups.data()),
        kAction);
  LevelZeroEngines engines;
  for (std::uint32_t group = count; group-- > 0;) {
    if ((groups[group].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0) {
      engines.compute = group;
    } else if ((groups[group].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY) != 0) {
      engines.copy = group;
    }
  }
  return engines;
}

LevelZeroList::~LevelZeroList() {
  const LevelZeroDriver& api = place_.api;
  // The pinned buffer is reused once this returns, so no failure cuts the waiting short.
  for (int tries = 0; tries < 2 && (busy_ || pending_.any()); ++tries) {
    try {
      if (busy_ && newest_mark_ < 0) set(kLastMark);
    } catch (const std::exception&) {
      // The next try may succeed.
    }
    for (int mark = 0; mark <= kLastMark; ++mark) {
      if (pending_.test(mark)) api.zeEventHostSynchronize(events_.at(mark), UINT64_MAX);
    }
  }
  if (list_ != nullptr) api.zeCommandListDestroy(list_);
  for (ze_event_handle_t event : events_) {
    if (event != nullptr) api.zeEventDestroy(event);
  }
  if (pool_ != nullptr) api.zeEventPoolDestroy(pool_);
}

ze_event_handle_t LevelZeroList::event(int mark) {
  if (pool_ == nullptr) {
    auto pool = described<ze_event_pool_desc_t>(ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
    pool.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
    pool.count = events_.size();
    ze_device_handle_t device = place_.device;
    check(place_.api.zeEventPoolCreate(place_.context, &pool, 1, &device, &pool_),
          "creating events");
  }
  if (events_.at(mark) == nullptr) {
    auto event = described<ze_event_desc_t>(ZE_STRUCTURE_TYPE_EVENT_DESC);
    event.index = mark;
    event.signal = ZE_EVENT_SCOPE_FLAG_HOST;
    event.wait = ZE_EVENT_SCOPE_FLAG_HOST;
    check(place_.api.zeEventCreate(pool_, &event, &events_.at(mark)), "creating events");
  }
  return events_.at(mark);
}

ze_command_list_handle_t LevelZeroList::for_command() {
  if (list_ == nullptr) {
    event(kLastMark);  // The destructor must be able to wait.
    auto queue = described<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
    queue.ordinal = group_;
    queue.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
    check(place_.api.zeCommandListCreateImmediate(place_.context, place_.device, &queue, &list_),
          "creating a command list");
  }
  busy_ = true;
  newest_mark_ = -1;
  return list_;
}

void LevelZeroList::set(int mark) {
  reach(mark, true);
  if (!busy_) return;
  check(place_.api.zeEventHostReset(event(mark)), "resetting an event");
  check(place_.api.zeCommandListAppendBarrier(list_, event(mark), 0, nullptr),
        "queueing a barrier");
  pending_.set(mark);
  newest_mark_ = mark;
}

bool LevelZeroList::reach(int mark, bool waiting) {
  if (!pending_.test(mark)) return true;
  const ze_result_t result = waiting ? place_.api.zeEventHostSynchronize(event(mark), UINT64_MAX)
                                     : place_.api.zeEventQueryStatus(event(mark));
  if (result == ZE_RESULT_NOT_READY && !waiting) return false;
  check(result, "waiting for a copy");
  pending_.reset(mark);
  if (mark == newest_mark_) busy_ = false;
  return true;
}

void LevelZeroList::finish() {
  if (busy_ && newest_mark_ < 0) set(kLastMark);
  for (int mark = 0; pending_.any(); ++mark) reach(mark, true);
}

// Level Zero has no default stream to wait for.
void LevelZeroQueue::begin(Sync sync) {
  if (sync != Sync::device) return;
  ze_result_t result = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  if (place_.api.zeDeviceSynchronize != nullptr)
    result = place_.api.zeDeviceSynchronize(place_.device);
  // Intel's drivers 25.22 to 25.48 give the call by name, under any loader.
  if (is_missing(result))
    result = place_.extension<>("zeDeviceSynchronize", LevelZeroPlace::Handle::device)();
  if (!is_missing(result)) return check(result, kWaitingForApplication);
  warn_once(
      "gpuio_sync=device needs Level Zero loader 1.25 and Intel's driver 25.22, or later ones; "
      "finish the GPU's work before each call");
}

LevelZeroList& LevelZeroQueue::list_for(Bases bases, const Box& box) {
  // Within a device, the compute engine is several times faster.
  if (bases.packed_on_device || !engines_.copy) return kernels_;
  if (box.rows.count == 1) return copies_;
  if (!engines_.copy_engine_takes(box)) return kernels_;
  // For a copy engine, Intel's driver keeps only 32 bits of a region's offset in its allocation.
  const Address first = bases.at + box.at;
  void* base = nullptr;
  check(place_.api.zeMemGetAddressRange(place_.context, pointer_to(first), &base, nullptr),
        "finding the buffer's allocation");
  return first - address_of(base) <= UINT32_MAX ? copies_ : kernels_;
}

void LevelZeroQueue::copy(Direction direction, Bases bases, const Box& box) {
  const bool out = direction == Direction::write;
  std::byte* to = pointer_to(out ? bases.packed + box.packed : bases.at + box.at);
  const std::byte* from = pointer_to(out ? bases.at + box.at : bases.packed + box.packed);
  ze_command_list_handle_t list = list_for(bases, box).for_command();
  if (box.rows.count == 1) {
    return check(
        place_.api.zeCommandListAppendMemoryCopy(list, to, from, box.width, nullptr, 0, nullptr),
        copying(direction));
  }
  const bool flat = box.slices.count == 1;
  const auto u32 = narrow<std::uint32_t>;
  const ze_copy_region_t region{
      0, 0, 0, u32(box.width), u32(box.rows.count), flat ? 0 : u32(box.slices.count)};
  const auto to_side = out ? &Axis::packed_step : &Axis::step;
  const auto from_side = out ? &Axis::step : &Axis::packed_step;
  check(place_.api.zeCommandListAppendMemoryCopyRegion(
            list, to, &region, u32(box.rows.*to_side), flat ? 0 : u32(box.slices.*to_side), from,
            &region, u32(box.rows.*from_side), flat ? 0 : u32(box.slices.*from_side), nullptr, 0,
            nullptr),
        copying(direction));
}

void LevelZeroQueue::launch(ze_kernel_handle_t kernel, std::uint32_t groups) {
  const ze_group_count_t count{groups, 1, 1};
  check(place_.api.zeCommandListAppendLaunchKernel(kernels_.for_command(), kernel, &count, nullptr,
                                                   0, nullptr),
        "launching the kernel");
}

void LevelZeroQueue::set(int mark) {
  copies_.set(mark);
  kernels_.set(mark);
}

void LevelZeroQueue::wait(int mark) {
  copies_.reach(mark, true);
  kernels_.reach(mark, true);
}

bool LevelZeroQueue::reached(int mark) {
  return copies_.reach(mark, false) && kernels_.reach(mark, false);
}

void LevelZeroQueue::finish() {
  copies_.finish();
  kernels_.finish();
}

}  // namespace gpuio
