#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "control.h"
#include "engine/arena.h"

namespace softgpu {

constexpr size_t kDeviceCapacity = size_t{16} << 30;

// Queued work shares ownership, so freeing too early is a reported violation and not a crash.
using Bytes = std::shared_ptr<std::byte>;

enum class Kind {
  kDevice,
  kPooled,      // Stream-ordered device memory.
  kMapping,     // Device memory mapped into a reservation.
  kManaged,     // Addressable by the CPU too.
  kPinned,      // Host memory that the driver allocated.
  kRegistered,  // The application's host memory.
};

struct Region {
  Kind kind = Kind::kDevice;
  size_t size = 0;
  const void* owner = nullptr;  // The vendor's context handle, if it has one.
  int device = 0;
  int subdevice = -1;
  unsigned flags = 0;         // The vendor's.
  bool host_located = false;  // A mapping of host pages, which the CPU still cannot reach.
  Address begin = 0;
  uint64_t id = 0;
  Bytes bytes{};

  Address end() const { return begin + size; }
  bool on_host() const { return kind == Kind::kPinned || kind == Kind::kRegistered; }
  bool holds(Address address, size_t length) const {
    return address >= begin && address <= end() && length <= end() - address;
  }
  bool in_use() const { return bytes.use_count() > 1; }
};

// Every range of addresses that the driver knows.
class Memory {
 public:
  explicit Memory(SoftgpuCounters& counters) : counters_(counters) {}

  // Gives `region` an address and bytes. Returns null when memory is short.
  Region* allocate(Region region, size_t alignment);
  // Adds a mapping or registration, whose address and bytes the caller has set.
  Region* adopt(Region region);
  void release(Address begin);
  void release_owned_by(const void* owner);

  Region* find(Address address);
  bool overlaps(Address address, size_t size) const;
  bool any_registered(Address begin, Address end) const;
  // The adjacent regions that cover a range, or none if it has a hole.
  std::vector<Region*> cover(Address address, size_t size);

  // Lazily backed and shared, so that they count as RssShmem and not as the process's RssAnon.
  Bytes device_bytes(int device, size_t size);
  size_t available(int device) const { return kDeviceCapacity - used_.at(device); }
  Arena& arena() { return arena_; }

 private:
  SoftgpuCounters& counters_;
  Arena arena_;
  std::map<Address, Region> regions_;
  std::array<size_t, SOFTGPU_MAX_DEVICES> used_{};
  uint64_t last_id_ = 0;
};

}  // namespace softgpu
