#pragma once

#include <cstdint>

#include "support/bytes.hpp"

namespace gpuio {

// A place in device or host memory: 64 bits that mean nothing by themselves. Intel's device
// addresses start with 0xff00, so one that is held as a size is negative. Layouts, boxes and ranges
// therefore hold offsets, which become addresses only when they are added to one of these.
class Address {
 public:
  constexpr Address() = default;
  constexpr explicit Address(std::uint64_t bits) : bits_(bits) {}

  constexpr std::uint64_t bits() const { return bits_; }
  constexpr bool null() const { return bits_ == 0; }

  // How far it lies past a multiple of `unit`.
  constexpr Bytes past(Bytes unit) const {
    return static_cast<Bytes>(bits_ % static_cast<std::uint64_t>(unit));
  }

  // These wrap, as a displacement from MPI_BOTTOM does.
  constexpr Address operator+(Bytes offset) const {
    return Address(bits_ + static_cast<std::uint64_t>(offset));
  }
  constexpr Address operator-(Bytes offset) const {
    return Address(bits_ - static_cast<std::uint64_t>(offset));
  }
  constexpr Bytes operator-(Address other) const { return static_cast<Bytes>(bits_ - other.bits_); }

  constexpr bool operator==(Address other) const { return bits_ == other.bits_; }
  constexpr bool operator!=(Address other) const { return bits_ != other.bits_; }

 private:
  std::uint64_t bits_ = 0;
};

inline Address address_of(const void* pointer) {
  return Address(reinterpret_cast<std::uintptr_t>(pointer));
}
inline std::byte* pointer_to(Address address) {
  return reinterpret_cast<std::byte*>(address.bits());
}

}  // namespace gpuio
