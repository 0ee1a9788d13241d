#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "device/level_zero_kernel.hpp"
#include "device/level_zero_memory.hpp"
#include "device/level_zero_queue.hpp"
#include "device/shelf.hpp"
#include "support/pages.hpp"

namespace gpuio {
namespace {

constexpr auto check = LevelZeroDriver::check;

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
  explicit LevelZeroDevice(const LevelZeroPlace& place)
      : Device({"ze", INT32_MAX, INT32_MAX, 10.0, place.context}),
        place_(place),
        engines_(LevelZeroEngines::of(place)),
        memory_(place) {}

  // Intel's driver gives a copy engine one command for each slice. On the compute engine it runs a
  // kernel with one work-item for each byte. What they cost is a guess.
  double copy_nanoseconds(const Box& box) const override {
    constexpr double kSlice = 1000;
    constexpr double kWorkItem = 0.25;
    if (box.rows.count == 1) return 0;
    if (!engines_.copy_engine_takes(box)) return static_cast<double>(box.size()) * kWorkItem;
    return Device::copy_nanoseconds(box) + static_cast<double>(box.slices.count) * kSlice;
  }

  bool is_lone_mapping(Address address) override {
    ze_memory_access_attribute_t access{};
    std::size_t size = 0;
    return place_.api.zeVirtualMemGetAccessAttribute(place_.context, pointer_to(address), 1,
                                                     &access, &size) == ZE_RESULT_SUCCESS;
  }

  std::unique_ptr<Queue> take_queue() override {
    auto queue = idle_.take();
    return queue ? std::move(queue) : std::make_unique<LevelZeroQueue>(place_, engines_);
  }
  void keep_queue(std::unique_ptr<Queue> queue) override { idle_.put(std::move(queue)); }

  // The application may be about to destroy the context.
  void release_queues() override {
    idle_.clear();
    const std::lock_guard lock(kernel_mutex_);
    kernel_.reset();
  }

  std::unique_ptr<Fence> fence_on(void* handle) override {
    return std::make_unique<LevelZeroFence>(place_.api, static_cast<ze_event_handle_t>(handle));
  }

  std::shared_ptr<Kernel> kernel() override {
    const std::lock_guard lock(kernel_mutex_);
    if (!kernel_) kernel_ = std::make_shared<LevelZeroKernel>(place_, memory_);
    return kernel_;
  }

  std::unique_ptr<PinnedMemory> pin(Bytes size) override { return memory_.pin(size); }
  std::unique_ptr<PinnedMemory> pin_in_place(std::byte* data, Bytes size) override {
    return memory_.import(data, size);
  }
  std::unique_ptr<DeviceMemory> allocate(Bytes size) override { return memory_.allocate(size); }

 private:
  LevelZeroPlace place_;
  LevelZeroEngines engines_;
  LevelZeroMemory memory_;
  Shelf idle_;
  std::mutex kernel_mutex_;
  std::shared_ptr<Kernel> kernel_;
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

  std::unique_ptr<Fence> fence_on(std::string_view api, void* handle) override {
    if (api != "ze") return nullptr;
    return std::make_unique<LevelZeroFence>(driver_, static_cast<ze_event_handle_t>(handle));
  }

  bool may_own(Address address) override {
    return looks_like_level_zero(address) || locate(address);
  }

  bool takes_contexts() const override { return true; }

  void use_context(void* handle, bool use) override {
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
  }

 private:
  std::vector<ze_context_handle_t> adopted() {
    if (!any_adopted_) return {};
    const std::lock_guard lock(mutex_);
    return adopted_;
  }

  bool start() {
    // This fails until the application has initialised the loader, and initialises nothing. It is
    // all that we ask: a zeInitDrivers beside the application's zeInit would be undefined.
    std::uint32_t count = 0;
    const ze_result_t probe = driver_.zeDriverGet(&count, nullptr);
    if (probe == ZE_RESULT_ERROR_UNINITIALIZED) return false;
    check(probe, "listing the drivers");

    const std::lock_guard lock(mutex_);
    if (started_) return true;
    std::vector<ze_driver_handle_t> handles(count);
    check(driver_.zeDriverGet(&count, handles.data()), "listing the drivers");
    for (ze_driver_handle_t handle : handles) {
      if (contexts_.count(handle) != 0) continue;
      const auto description = described<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
      ze_context_handle_t context = nullptr;
      check(driver_.zeContextCreate(handle, &description, &context), "creating a context");
      contexts_[handle] = context;
    }
    started_ = !contexts_.empty();
    return started_;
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
    if (!device)
      device = std::make_unique<LevelZeroDevice>(LevelZeroPlace{driver_, handle, context, owner});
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
