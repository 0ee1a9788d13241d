// Reservations of addresses, and the physical memory mapped into them.
#pragma once

#include <map>

#include "engine/call.h"

namespace softgpu {

// A broken rule ends the call with the code `invalid`.
class VirtualMemory {
 public:
  static constexpr size_t kGranularity = size_t{2} << 20;

  explicit VirtualMemory(int invalid) : invalid_(invalid) {}

  // Both give 0 when memory is short.
  Address reserve(size_t size, size_t alignment);
  Address create(int device, size_t size, bool host_located = false);

  void free(Address address, size_t size);
  void release(Address physical);
  Region& map(Address address, size_t size, Address physical);
  void unmap(Address address, size_t size);

  // Its start and size, or null.
  const std::pair<const Address, size_t>* reservation_of(Address address) const;
  std::vector<Region*> whole_mappings(Address address, size_t size) const;

 private:
  struct Physical {
    int device;
    bool host_located;
    size_t size;
    Bytes bytes;
  };

  void require_granular(size_t size, Address address = 0) const;

  int invalid_;
  std::map<Address, size_t> reservations_;
  std::map<Address, Physical> physicals_;
};

}  // namespace softgpu
