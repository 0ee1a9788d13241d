// The HSA runtime. The real libamdhip64 links it, so a symbol of either is found through that.
#pragma GCC visibility push(default)
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#pragma GCC visibility pop

#include <cstring>

#include "hip/runtime.h"

namespace softgpu::hip {
namespace {

constexpr uint64_t kCpu = 0xA6E0;  // The GPUs follow. A pool has the handle of its agent.
// A GPU knows locked memory by another address than the CPU does.
constexpr Address kLockedShift = Address{1} << 60;

struct Counter {
  hsa_signal_value_t value;
  SignalPtr copy{};
};

Handles<void*, Counter>& signals() {
  static auto* const instance = new Handles<void*, Counter>;
  return *instance;
}

template <class Body>
hsa_status_t hsa_call(const char* symbol, CallType type, Body body) {
  return static_cast<hsa_status_t>(driver_call(symbol, type, [&]() -> int {
    return engine().phase == Phase::kInitialised ? run_body(body)
                                                 : HSA_STATUS_ERROR_NOT_INITIALIZED;
  }));
}

void require_argument(bool condition, const char* rule) {
  require(condition, HSA_STATUS_ERROR_INVALID_ARGUMENT, rule);
}

// -1 for the CPU.
int device_of(uint64_t agent) {
  require(agent - kCpu <= static_cast<uint64_t>(engine().device_count),
          HSA_STATUS_ERROR_INVALID_AGENT, "no such agent");
  return static_cast<int>(agent - kCpu) - 1;
}

std::shared_ptr<Counter> find_signal(hsa_signal_t signal) {
  auto counter = signals().find(pointer_to(signal.handle));
  require(counter != nullptr, HSA_STATUS_ERROR_INVALID_SIGNAL, "no such signal");
  return counter;
}

// Only memory that the runtime knows, by the GPU's address.
Side resolve(Place place, const Shape& shape, int device) {
  const Region* region = engine().memory.find(place.address);
  const bool locked = region == nullptr;
  if (locked) region = engine().memory.find(place.address -= kLockedShift);
  require_argument(region != nullptr && locked == (region->kind == Kind::kRegistered),
                   "not an address that a copy engine knows");
  require_argument(region->on_host() || region->device == device, "another agent's memory");
  require_argument(region->holds(place.address, place.span(shape).value_or(SIZE_MAX)),
                   "overruns its allocation");
  return {place, {engine().memory.find(place.address)}};
}

void start_copy(Transfer copy, hsa_signal_t signal) {
  const auto counter = find_signal(signal);
  require_argument(counter->value > 0 && (!counter->copy || counter->copy->set),
                   "a signal that is spent or in use");
  Task task = copy_task(std::move(copy));
  task.may_overtake = true;
  task.on_finish = [counter, failed = task.late_code != 0] {
    counter->value = failed ? -1 : counter->value - 1;
  };
  counter->copy = engine().submit(std::move(task), {})->done;
}

Place place_of(const hsa_pitched_ptr_t& array, const hsa_dim3_t& origin, const hsa_dim3_t& extent) {
  require_argument((address_of(array.base) | array.pitch | array.slice) % 4 == 0,
                   "a base or a pitch that 4 does not divide");
  require_argument(
      origin.x + extent.x <= array.pitch && (origin.y + extent.y) * array.pitch <= array.slice,
      "rows or slices that overlap");
  Place place{address_of(array.base), array.pitch, array.slice};
  place.address = place.row(origin.y, origin.z) + origin.x;
  return place;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

hsa_status_t hsa_init() {
  const Lock lock(engine().mutex);
  engine().initialise();
  return HSA_STATUS_SUCCESS;
}

// Only the version is modelled.
hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void* value) {
  const Lock lock(engine().mutex);
  if (engine().phase == Phase::kLoaded) return HSA_STATUS_ERROR_NOT_INITIALIZED;
  if (attribute > HSA_SYSTEM_INFO_VERSION_MINOR || value == nullptr)
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
  *static_cast<uint16_t*>(value) = 1;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char** text) {
  *text = status == HSA_STATUS_ERROR_EXCEPTION ? "HSA_STATUS_ERROR_EXCEPTION: A hardware exception."
                                               : "HSA_STATUS_ERROR: A failure.";
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void*), void* data) {
  hsa_status_t status = hsa_call(__func__, CallType::kHostOnly, [] {});
  for (int agent = 0; status == HSA_STATUS_SUCCESS && agent <= engine().device_count; ++agent)
    status = visit({kCpu + agent}, data);
  return status;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void* value) {
  return hsa_call(__func__, CallType::kHostOnly, [&] {
    const int device = device_of(agent.handle);
    const auto answer = [&](uint32_t number) { std::memcpy(value, &number, sizeof number); };
    switch (static_cast<int>(attribute)) {
      case HSA_AGENT_INFO_NAME:
        std::strncpy(static_cast<char*>(value), device < 0 ? "CPU" : chip(), 63);
        return;
      case HSA_AGENT_INFO_DEVICE:
        return answer(device < 0 ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU);
      case HSA_AMD_AGENT_INFO_BDFID:
        return answer(bus_of(device) << 8);
      case HSA_AMD_AGENT_INFO_DOMAIN:
        return answer(0);
      default:
        refuse(HSA_STATUS_ERROR_INVALID_ARGUMENT, "not modelled");
    }
  });
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(hsa_agent_t agent,
                                                hsa_status_t (*visit)(hsa_amd_memory_pool_t, void*),
                                                void* data) {
  return visit({agent.handle}, data);
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size,
                                          uint32_t /*flags*/, void** pointer) {
  return hsa_call(__func__, CallType::kPlain, [&] {
    const int device = device_of(pool.handle);
    const Region* region = engine().memory.allocate(
        {device < 0 ? Kind::kPinned : Kind::kDevice, size, &state(), device}, 1);
    if (region == nullptr) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    *pointer = pointer_to(region->begin);
    return HSA_STATUS_SUCCESS;
  });
}

hsa_status_t hsa_amd_memory_pool_free(void* pointer) {
  return hsa_call(__func__, CallType::kPlain, [&] {
    const Region* region = engine().memory.find(address_of(pointer));
    require_argument(region != nullptr && from_hsa(*region) && !region->in_use(),
                     "not an idle allocation");
    engine().memory.release(region->begin);
  });
}

hsa_status_t hsa_amd_memory_lock(void* pointer, size_t size, hsa_agent_t* /*agents*/, int /*count*/,
                                 void** for_gpus) {
  return hsa_call(__func__, CallType::kPlain, [&] {
    const Address begin = address_of(pointer);
    require_argument(
        begin != 0 && size != 0 && for_gpus != nullptr && !engine().memory.overlaps(begin, size),
        "not a range of plain host memory");
    if (!engine().may_pin()) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    Region region{Kind::kRegistered, size, &state()};
    region.begin = begin;
    region.bytes = Bytes(static_cast<std::byte*>(pointer), [](std::byte* /*borrowed*/) {});
    engine().memory.adopt(std::move(region));
    *for_gpus = pointer_to(begin + kLockedShift);
    return HSA_STATUS_SUCCESS;
  });
}

hsa_status_t hsa_amd_memory_unlock(void* pointer) {
  return hsa_call(__func__, CallType::kPlain, [&] {
    const Region* region = engine().memory.find(address_of(pointer));
    require_argument(region != nullptr && region->kind == Kind::kRegistered, "not locked");
    if (region->in_use()) note_violation("unlocking memory that queued work uses");
    engine().memory.release(region->begin);
  });
}

hsa_status_t hsa_amd_pointer_info(const void* pointer, hsa_amd_pointer_info_t* info,
                                  void* (* /*allocate*/)(size_t), uint32_t* /*count*/,
                                  hsa_agent_t** /*accessible*/) {
  return hsa_call(__func__, CallType::kHostOnly, [&] {
    require_argument(pointer != nullptr && info != nullptr && info->size >= sizeof *info,
                     "a null pointer, or no size");
    const Region* region = engine().memory.find(address_of(pointer));
    info->type = HSA_EXT_POINTER_TYPE_UNKNOWN;
    if (region == nullptr) return;
    const bool locked = region->kind == Kind::kRegistered;
    info->type = locked ? HSA_EXT_POINTER_TYPE_LOCKED : HSA_EXT_POINTER_TYPE_HSA;
    info->hostBaseAddress = pointer_to(region->begin);
    info->agentBaseAddress = pointer_to(region->begin + (locked ? kLockedShift : 0));
    info->sizeInBytes = region->size;
    info->agentOwner = {region->kind == Kind::kPinned ? kCpu : kCpu + 1 + region->device};
  });
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t /*count*/,
                               const hsa_agent_t* /*consumers*/, hsa_signal_t* signal) {
  return hsa_call(__func__, CallType::kPlain, [&] {
    signal->handle = address_of(signals().add(std::make_shared<Counter>(Counter{value})));
  });
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
  return hsa_call(__func__, CallType::kHostOnly, [&] {
    const auto counter = find_signal(signal);
    if (counter->copy && !counter->copy->set)
      note_violation("destroying the signal of a running copy");
    signals().erase(pointer_to(signal.handle));
  });
}

// These three cannot fail. A bad handle ends the process, as it would with the real runtime.
void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  const Lock lock(engine().mutex);
  find_signal(signal)->value = value;
}

hsa_signal_value_t hsa_signal_load_scacquire(hsa_signal_t signal) {
  const Lock lock(engine().mutex);
  return find_signal(signal)->value;
}

// It may return before the condition holds, so it waits for no more than the signal's copy.
hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal,
                                             hsa_signal_condition_t /*condition*/,
                                             hsa_signal_value_t /*bound*/, uint64_t /*timeout*/,
                                             hsa_wait_state_t /*state*/) {
  const Lock lock(engine().mutex);
  const auto counter = find_signal(signal);
  if (counter->copy) engine().scheduler.wait({counter->copy});
  return counter->value;
}

hsa_status_t hsa_memory_copy(void* to, const void* from, size_t size) {
  return hsa_call(__func__, CallType::kCopy, [&] {
    const auto side = [&](const void* pointer) {
      const Place place{address_of(pointer)};
      Region* region = engine().memory.find(place.address);
      require_argument(region != nullptr ? region->holds(place.address, size)
                                         : !engine().memory.arena().contains(place.address),
                       "overruns its allocation");
      return region != nullptr ? Side(place, {region}) : Side(place);
    };
    Task task = copy_task({{size}, side(to), side(from)});
    task.on_caller = true;
    const TaskPtr queued = engine().submit(std::move(task), {});
    engine().scheduler.run_here(queued);
    return finish_queue({queued->done});
  });
}

hsa_status_t hsa_amd_memory_async_copy(void* to, hsa_agent_t to_agent, const void* from,
                                       hsa_agent_t from_agent, size_t size, uint32_t wait_count,
                                       const hsa_signal_t* /*waits*/, hsa_signal_t signal) {
  return hsa_call(__func__, CallType::kCopy, [&] {
    require_argument(wait_count == 0, "dependencies are not modelled");
    const Shape shape{size};
    start_copy({shape, resolve({address_of(to)}, shape, device_of(to_agent.handle)),
                resolve({address_of(from)}, shape, device_of(from_agent.handle))},
               signal);
  });
}

hsa_status_t hsa_amd_memory_async_copy_rect(const hsa_pitched_ptr_t* to,
                                            const hsa_dim3_t* to_origin,
                                            const hsa_pitched_ptr_t* from,
                                            const hsa_dim3_t* from_origin, const hsa_dim3_t* extent,
                                            hsa_agent_t agent, hsa_amd_copy_direction_t direction,
                                            uint32_t wait_count, const hsa_signal_t* /*waits*/,
                                            hsa_signal_t signal) {
  return hsa_call(__func__, CallType::kCopy, [&] {
    const int device = device_of(agent.handle);
    require_argument(wait_count == 0 && device >= 0, "dependencies, or no GPU to copy");
    const Shape shape{extent->x, extent->y, extent->z};
    Transfer copy{shape, resolve(place_of(*to, *to_origin, *extent), shape, device),
                  resolve(place_of(*from, *from_origin, *extent), shape, device)};
    require_argument(copy.to.on_device() == (direction != hsaDeviceToHost),
                     "the direction does not match the pointers");
    start_copy(std::move(copy), signal);
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace softgpu::hip
