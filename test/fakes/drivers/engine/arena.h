#pragma once

#include <cstddef>
#include <map>

#include "engine/handles.h"

namespace softgpu {

constexpr size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

// Device addresses, on all of which the CPU and the kernel fault: one PROT_NONE reservation, or
// with SOFTGPU_HIGH_ADDRESSES those of Intel's driver, which are negative as signed numbers.
// The lowest fit wins, which makes small allocations adjacent and reuses freed addresses.
class Arena {
 public:
  // Returns 0 when nothing fits.
  Address take(size_t size, size_t alignment);
  void give_back(Address address, size_t size);
  bool contains(Address address) const { return begin_ != 0 && address - begin_ < kSize; }

 private:
  static constexpr size_t kSize = size_t{96} << 30;

  Address begin_ = 0;
  std::map<Address, Address> free_;  // From begin to end.
};

}  // namespace softgpu
