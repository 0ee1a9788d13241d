// The interface to a vendor's driver. Failures are Errors that give the driver's name for them.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/box.hpp"
#include "support/settings.hpp"

namespace gpuio {

namespace kernel {
struct Launch;
}

// Copies on one device, for one thread at a time. It leaves no context or device current, so it may
// change threads between calls. The `at` side of boxes and pieces is on the device.
class Queue {
 public:
  static constexpr int kMarks = 40;

  virtual ~Queue() = default;

  // Orders the copies that follow after the application's work.
  virtual void begin(Sync sync) = 0;

  // The box's steps are positive and nest on both sides, as `Device::accepts` checks.
  virtual void copy(Direction direction, Bases bases, const Box& box) = 0;

  // Many small pieces that do not overlap where they land.
  virtual void copy_pieces(Direction direction, Bases bases, const std::vector<Piece>& pieces);

  // wait(mark) returns when all that was queued before set(mark) is complete.
  virtual void set(int mark) = 0;
  virtual void wait(int mark) = 0;

  // Whether wait(mark) would return at once, as it does for a mark never set. Never waits.
  virtual bool reached(int mark) = 0;

  // Waits for everything, and forgets the marks.
  virtual void finish() = 0;
};

// Page-aligned host memory that a copy engine reaches directly.
class PinnedMemory {
 public:
  virtual ~PinnedMemory() = default;
  virtual std::byte* data() const = 0;
  // False once the application has reset the device, which unpins or even frees it.
  virtual bool intact() const { return true; }
};

// Memory of gpuio's own on a device.
class DeviceMemory {
 public:
  static constexpr Bytes kUnit = 2 * kMiB;  // Sizes are multiples of this.

  virtual ~DeviceMemory() = default;
  virtual Address address() const = 0;
  // False once a reset of the device has freed it.
  virtual bool intact() const { return true; }
};

// The application's GPU work that was queued at some moment. Any thread may use it.
class Fence {
 public:
  virtual ~Fence() = default;
  // Never waits. Throws if the work has failed.
  virtual bool passed() = 0;
  virtual void wait() = 0;
};

// The gather and scatter kernel (src/kernel) in one life of a context. Any thread may use it.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // The address by which the kernel reaches this device or pinned byte, or null if it cannot.
  virtual Address reach(Address address) const = 0;

  // On one of its device's queues, where marks cover it as they do a copy.
  virtual void launch(Queue& queue, const kernel::Launch& launch) const = 0;

  // Why it must not be used, or "". The first answer that `examine` gives is kept.
  template <class Examine>
  std::optional<std::string> defect(Examine examine) {
    const std::lock_guard lock(mutex_);
    if (!defect_) defect_ = examine();
    return defect_;
  }

 private:
  std::mutex mutex_;
  std::optional<std::string> defect_;
};

// One GPU, as seen through one context.
class Device {
 public:
  struct Traits {
    const char* api;  // As the MPIs name it: "cuda", "ze".
    Bytes max_pitch;
    Bytes max_strided_reach;  // From the first byte of a 2D or 3D copy to its last.
    double row_nanoseconds;   // The least time the copy engine spends on a row.
    const void* pin_domain;   // Devices with the same value can use each other's pinned memory.
    bool batches = false;     // Whether one command takes a list of pieces.
    bool shares_host_memory = false;  // Whether its memory is the CPU's own, as on an MI300A.
  };

  virtual ~Device() = default;
  const Traits& traits() const { return traits_; }

  // Whether the box is one copy command.
  bool accepts(const Box& box) const;

  // The time that the device spends on a box that it accepts, unless the link is slower.
  virtual double copy_nanoseconds(const Box& box) const;

  // Whether this is virtual memory of a driver that reports each mapping as an allocation.
  virtual bool is_lone_mapping(Address /*address*/) { return false; }

  // Queues are costly to make, so finished ones are kept.
  virtual std::unique_ptr<Queue> take_queue() = 0;
  virtual void keep_queue(std::unique_ptr<Queue> queue) = 0;
  virtual void release_queues() = 0;

  // One linear copy to or from pinned memory, complete on return. Small calls come this way.
  virtual void copy_now(Direction direction, Bases bases, Bytes size, Sync sync);

  // True only if none of the work that `sync` names is left. Never waits.
  virtual bool is_idle(Sync /*sync*/) { return false; }

  // The work that `sync` names, or null if that is none. Never waits.
  virtual std::unique_ptr<Fence> fence(Sync sync);

  // The work on one of the application's own streams, or before one of its events.
  virtual std::unique_ptr<Fence> fence_on(void* handle) = 0;

  // Null if the vendor has none. The first call in a context's life loads it, which is slow.
  virtual std::shared_ptr<Kernel> kernel() { return nullptr; }

  // Null if the driver refuses.
  virtual std::unique_ptr<PinnedMemory> pin(Bytes size) = 0;
  virtual std::unique_ptr<PinnedMemory> pin_in_place(std::byte* /*data*/, Bytes /*size*/) {
    return nullptr;
  }
  virtual std::unique_ptr<DeviceMemory> allocate(Bytes /*size*/) { return nullptr; }

 protected:
  explicit Device(Traits traits) : traits_(traits) {}

 private:
  Traits traits_;
};

// Memory that the CPU cannot reach, or should not. The ranges are offsets from the address that was
// asked about, so they begin at or below zero.
struct Allocation {
  Range bounds;  // For virtual memory, the reservation.
  Range usable;  // The part around the address that is known to be backed. Empty if it is not.
  Device* device = nullptr;
  bool has_context = true;  // Pools and virtual memory have none.
};

// Intel's driver hands out such addresses, and no host memory has one.
constexpr bool looks_like_level_zero(Address address) { return address.bits() >> 48 == 0xff00; }

// For the text of an error.
constexpr const char* kWaitingForApplication = "waiting for the application's GPU work";
const char* copying(Direction direction);

// `size` bytes from `begin`, as offsets from an address among them.
Range range_around(Address address, Address begin, std::uint64_t size);

class Vendor {
 public:
  virtual ~Vendor() = default;

  // Null for host memory, and while the application has not started the driver.
  virtual std::optional<Allocation> locate(Address address) = 0;

  // False only where the address is surely not its own. It is for host calls, so it should be
  // quick.
  virtual bool may_own(Address address) { return locate(address).has_value(); }

  virtual void release_queues() = 0;

  // As Device::fence_on, for a buffer that is on none of its devices. Null unless it is this API.
  virtual std::unique_ptr<Fence> fence_on(std::string_view /*api*/, void* /*handle*/) {
    return nullptr;
  }

  virtual bool takes_contexts() const { return false; }

  // Makes the memory of one of the application's contexts known, or unknown again.
  virtual void use_context(void* /*context*/, bool /*use*/) {}
};

// One row per back end. `open` returns null until the application has loaded the driver.
struct Backend {
  const char* name;
  std::unique_ptr<Vendor> (*open)();
};

// The back ends that were built.
const std::vector<Backend>& backends();

// Looks for newly loaded drivers, and says whether there is any. `locate` asks those found here.
bool any_driver_loaded();

std::optional<Allocation> locate(Address address);

bool may_be_on_device(Address address);

// Null if that API's driver is not loaded, and so has no work.
std::unique_ptr<Fence> fence_on(std::string_view api, void* handle);

// Whether a loaded driver may hide memory from `locate` until the memory's context is added.
bool any_driver_takes_contexts();

// False if no loaded driver takes contexts.
bool use_context(void* context, bool use);

// Gives the kept queues back to their drivers.
void release_devices();

}  // namespace gpuio
