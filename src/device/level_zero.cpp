#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <map>
#include <mutex>

#include "device/level_zero_driver.hpp"
#include "device/shelf.hpp"
#include "support/pages.hpp"

namespace gpuio {
namespace {

constexpr auto check = LevelZeroDriver::check;

template <class Description>
Description described(ze_structure_type_t type) {
  Description description{};
  description.stype = type;
  return description;
}

struct Place {
  const LevelZeroDriver& driver;
  ze_context_handle_t context;
  ze_device_handle_t device;
};

// An immediate list runs its commands in any order, so a mark is a barrier.
class LevelZeroQueue final : public Queue {
 public:
  explicit LevelZeroQueue(const Place& place) : place_(place), driver_(place.driver) {}

  ~LevelZeroQueue() override {
    // The pinned buffer is reused once this returns, so no failure cuts the waiting short.
    for (int tries = 0; tries < 2 && (busy_ || pending_.any()); ++tries) {
      try {
        if (busy_ && newest_mark_ < 0) set(kMarks);
      } catch (const std::exception&) {
        // The next try may succeed.
      }
      for (int mark = 0; mark <= kMarks; ++mark) {
        if (pending_.test(mark)) driver_.zeEventHostSynchronize(events_.at(mark), UINT64_MAX);
      }
    }
    if (list_ != nullptr) driver_.zeCommandListDestroy(list_);
    for (ze_event_handle_t event : events_) {
      if (event != nullptr) driver_.zeEventDestroy(event);
    }
    if (pool_ != nullptr) driver_.zeEventPoolDestroy(pool_);
  }

  // Level Zero has no default stream to wait for.
  void begin(Sync sync) override {
    if (list_ == nullptr) create();
    if (sync != Sync::device) return;
    const ze_result_t result = driver_.zeDeviceSynchronize == nullptr
                                   ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
                                   : driver_.zeDeviceSynchronize(place_.device);
    if (result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE ||
        result == ZE_RESULT_ERROR_UNSUPPORTED_VERSION || result == ZE_RESULT_ERROR_UNINITIALIZED) {
      warn_once("gpuio_sync=device needs Level Zero 1.14; finish the GPU's work before each call");
    } else {
      check(result, "waiting for the application's GPU work");
    }
  }

  void copy(Direction direction, Bases bases, const Box& box) override {
    const bool out = direction == Direction::write;
    std::byte* to = pointer_to(out ? bases.packed + box.packed : bases.at + box.at);
    const std::byte* from = pointer_to(out ? bases.at + box.at : bases.packed + box.packed);
    const char* action = out ? "copying from the GPU" : "copying to the GPU";
    busy_ = true;
    newest_mark_ = -1;
    if (box.rows.count == 1) {
      return check(
          driver_.zeCommandListAppendMemoryCopy(list_, to, from, box.width, nullptr, 0, nullptr),
          action);
    }
    const bool flat = box.slices.count == 1;
    const auto u32 = narrow<std::uint32_t>;
    const ze_copy_region_t region{
        0, 0, 0, u32(box.width), u32(box.rows.count), flat ? 0 : u32(box.slices.count)};
    const auto to_side = out ? &Axis::packed_step : &Axis::step;
    const auto from_side = out ? &Axis::step : &Axis::packed_step;
    check(driver_.zeCommandListAppendMemoryCopyRegion(
              list_, to, &region, u32(box.rows.*to_side), flat ? 0 : u32(box.slices.*to_side), from,
              &region, u32(box.rows.*from_side), flat ? 0 : u32(box.slices.*from_side), nullptr, 0,
              nullptr),
          action);
  }

  void set(int mark) override {
    wait(mark);
    if (events_.at(mark) == nullptr) create_event(mark);
    check(driver_.zeEventHostReset(events_.at(mark)), "resetting an event");
    check(driver_.zeCommandListAppendBarrier(list_, events_.at(mark), 0, nullptr),
          "queueing a barrier");
    pending_.set(mark);
    newest_mark_ = mark;
  }

  void wait(int mark) override {
    if (!pending_.test(mark)) return;
    check(driver_.zeEventHostSynchronize(events_.at(mark), UINT64_MAX), "waiting for a copy");
    pending_.reset(mark);
    if (mark == newest_mark_) busy_ = false;
  }

  bool reached(int mark) override {
    if (!pending_.test(mark)) return true;
    const ze_result_t result = driver_.zeEventQueryStatus(events_.at(mark));
    if (result == ZE_RESULT_NOT_READY) return false;
    check(result, "waiting for a copy");
    pending_.reset(mark);
    if (mark == newest_mark_) busy_ = false;
    return true;
  }

  void finish() override {
    if (busy_ && newest_mark_ < 0) set(kMarks);
    for (int mark = 0; pending_.any(); ++mark) wait(mark);
  }

 private:
  void create_event(int mark) {
    auto event = described<ze_event_desc_t>(ZE_STRUCTURE_TYPE_EVENT_DESC);
    event.index = mark;
    event.signal = ZE_EVENT_SCOPE_FLAG_HOST;
    event.wait = ZE_EVENT_SCOPE_FLAG_HOST;
    ze_event_handle_t created = nullptr;
    check(driver_.zeEventCreate(pool_, &event, &created), "creating events");
    events_.at(mark) = created;
  }

  void create() {
    auto pool = described<ze_event_pool_desc_t>(ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
    pool.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
    pool.count = events_.size();
    check(driver_.zeEventPoolCreate(place_.context, &pool, 1, &place_.device, &pool_),
          "creating events");
    create_event(kMarks);  // The destructor must be able to wait.
    auto queue = described<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
    queue.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
    check(driver_.zeCommandListCreateImmediate(place_.context, place_.device, &queue, &list_),
          "creating a command list");
  }

  Place place_;
  const LevelZeroDriver& driver_;
  ze_command_list_handle_t list_ = nullptr;
  ze_event_pool_handle_t pool_ = nullptr;
  std::array<ze_event_handle_t, kMarks + 1> events_{};  // The last one is finish()'s.
  std::bitset<kMarks + 1> pending_;
  bool busy_ = false;
  int newest_mark_ = -1;
};

class LevelZeroPinned final : public PinnedMemory {
 public:
  LevelZeroPinned(const Place& place, void* data) : place_(place), data_(data) {}
  ~LevelZeroPinned() override { place_.driver.zeMemFree(place_.context, data_); }
  std::byte* data() const override { return static_cast<std::byte*>(data_); }

 private:
  Place place_;
  void* data_;
};

// The application's own event.
class LevelZeroFence final : public Fence {
 public:
  LevelZeroFence(const LevelZeroDriver& driver, ze_event_handle_t event)
      : driver_(driver), event_(event) {}

  bool passed() override {
    const ze_result_t result = driver_.zeEventQueryStatus(event_);
    if (result != ZE_RESULT_NOT_READY) check(result, kAction);
    return result == ZE_RESULT_SUCCESS;
  }

  void wait() override { check(driver_.zeEventHostSynchronize(event_, UINT64_MAX), kAction); }

 private:
  static constexpr const char* kAction = "waiting for the file's event";

  const LevelZeroDriver& driver_;
  ze_event_handle_t event_;
};

class LevelZeroDevice final : public Device {
 public:
  // Region copies take 32-bit sizes. The time for a row is a guess.
  explicit LevelZeroDevice(const Place& place)
      : Device({"ze", INT32_MAX, INT32_MAX, 10.0, place.context}), place_(place) {}

  std::unique_ptr<Queue> take_queue() override {
    auto queue = idle_.take();
    return queue ? std::move(queue) : std::make_unique<LevelZeroQueue>(place_);
  }
  void keep_queue(std::unique_ptr<Queue> queue) override { idle_.put(std::move(queue)); }
  void release_queues() override { idle_.clear(); }

  std::unique_ptr<Fence> fence(Sync sync) override {
    return sync == Sync::device ? Device::fence(sync) : nullptr;
  }

  std::unique_ptr<Fence> fence_on(void* handle) override {
    return std::make_unique<LevelZeroFence>(place_.driver, static_cast<ze_event_handle_t>(handle));
  }

  std::unique_ptr<PinnedMemory> pin(Bytes size) override {
    const auto host = described<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    void* data = nullptr;
    if (place_.driver.zeMemAllocHost(place_.context, &host, size, kPage, &data) !=
        ZE_RESULT_SUCCESS) {
      return nullptr;
    }
    return std::make_unique<LevelZeroPinned>(place_, data);
  }

 private:
  Place place_;
  Shelf idle_;
};

// Works in a private context for each driver, unless it is given the application's. The
// specification confines memory to the context that allocated it, but Intel's driver does not, and
// MPICH and Open MPI rely on that too.
class LevelZero final : public Vendor {
 public:
  explicit LevelZero(SharedLibrary library) : driver_{std::move(library)} {}

  std::optional<Allocation> locate(Address address) override {
    try {
      if (!started_ && !start()) return std::nullopt;
      for (ze_context_handle_t context : adopted()) {
        if (auto found = locate_in(contexts_.begin()->first, context, address)) return found;
      }
      for (const auto& [handle, context] : contexts_) {
        if (auto found = locate_in(handle, context, address)) return found;
      }
    } catch (const Error&) {
      // A broken driver is no reason to refuse host memory.
      if (!cpu_can_read(address)) throw;
    }
    return std::nullopt;
  }

  void release_queues() override {
    const std::lock_guard lock(mutex_);
    for (auto& [key, device] : devices_) device->release_queues();
  }

  bool use_context(void* handle, bool use) override {
    auto* context = static_cast<ze_context_handle_t>(handle);
    const std::lock_guard lock(mutex_);
    const auto known = std::find(adopted_.begin(), adopted_.end(), context);
    if (use && known == adopted_.end()) adopted_.push_back(context);
    if (!use) {
      if (known == adopted_.end()) throw Error(Cause::argument, "this context has not been added");
      adopted_.erase(known);
      for (auto& [key, device] : devices_) {
        if (key.first == context) device->release_queues();
      }
    }
    any_adopted_ = !adopted_.empty();
    return true;
  }

 private:
  std::vector<ze_context_handle_t> adopted() {
    if (!any_adopted_) return {};
    const std::lock_guard lock(mutex_);
    return adopted_;
  }

  bool start() {
    // This fails until the application has initialised the loader, and initialises nothing.
    std::uint32_t count = 0;
    const ze_result_t probe = driver_.zeDriverGet(&count, nullptr);
    if (probe == ZE_RESULT_ERROR_UNINITIALIZED) return false;
    check(probe, "listing the drivers");

    const std::lock_guard lock(mutex_);
    if (started_) return true;
    for (ze_driver_handle_t handle : list_drivers(count)) {
      if (contexts_.count(handle) != 0) continue;
      const auto description = described<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
      ze_context_handle_t context = nullptr;
      check(driver_.zeContextCreate(handle, &description, &context), "creating a context");
      contexts_[handle] = context;
    }
    started_ = !contexts_.empty();
    return started_;
  }

  std::vector<ze_driver_handle_t> list_drivers(std::uint32_t count) const {
    LevelZeroDriver::DriverTypes types;
    std::uint32_t gpus = 0;
    const bool modern = driver_.zeInitDrivers != nullptr &&
                        driver_.zeInitDrivers(&gpus, nullptr, &types) == ZE_RESULT_SUCCESS &&
                        gpus > 0;
    std::vector<ze_driver_handle_t> handles(modern ? gpus : count);
    check(modern ? driver_.zeInitDrivers(&gpus, handles.data(), &types)
                 : driver_.zeDriverGet(&count, handles.data()),
          "listing the drivers");
    return handles;
  }

  std::optional<Allocation> locate_in(ze_driver_handle_t handle, ze_context_handle_t context,
                                      Address address) {
    constexpr const char* kAction = "classifying the buffer";
    auto properties = described<ze_memory_allocation_properties_t>(
        ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES);
    ze_device_handle_t owner = nullptr;
    if (address.null()) return std::nullopt;
    check(driver_.zeMemGetAllocProperties(context, pointer_to(address), &properties, &owner),
          kAction);
    if (properties.type != ZE_MEMORY_TYPE_DEVICE && properties.type != ZE_MEMORY_TYPE_SHARED) {
      return std::nullopt;
    }
    void* base = nullptr;
    std::size_t size = 0;
    check(driver_.zeMemGetAddressRange(context, pointer_to(address), &base, &size), kAction);
    if (owner == nullptr) {
      // A shared allocation need not belong to a device.
      std::uint32_t one = 1;
      check(driver_.zeDeviceGet(handle, &one, &owner), kAction);
    }
    const Range bounds = range_around(address, address_of(base), size);
    const std::lock_guard lock(mutex_);
    auto& device = devices_[{context, owner}];
    if (!device) device = std::make_unique<LevelZeroDevice>(Place{driver_, context, owner});
    return Allocation{bounds, bounds, device.get()};
  }

  LevelZeroDriver driver_;
  std::mutex mutex_;
  std::atomic<bool> started_{false};
  std::atomic<bool> any_adopted_{false};
  std::vector<ze_context_handle_t> adopted_;                    // The application's own.
  std::map<ze_driver_handle_t, ze_context_handle_t> contexts_;  // Fixed once started.
  std::map<std::pair<ze_context_handle_t, ze_device_handle_t>, std::unique_ptr<LevelZeroDevice>>
      devices_;
};

}  // namespace

std::unique_ptr<Vendor> open_level_zero() {
  auto library = SharedLibrary::if_loaded("libze_loader.so.1");
  return library ? std::make_unique<LevelZero>(std::move(*library)) : nullptr;
}

}  // namespace gpuio
