#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "support/error.hpp"

namespace gpuio {

// Sizes and offsets. Signed, since datatypes have negative displacements and strides.
using Bytes = std::int64_t;

constexpr Bytes kKiB = 1024;
constexpr Bytes kMiB = 1024 * kKiB;
constexpr Bytes kGiB = 1024 * kMiB;
constexpr Bytes kPage = 4 * kKiB;
constexpr Bytes kNoLimit = std::numeric_limits<Bytes>::max();

// Named after the file operation: a write copies out of the device, a read copies into it.
enum class Direction { write, read };

struct Range {
  Bytes begin = 0;
  Bytes end = 0;

  Bytes size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool contains(Bytes at) const { return begin <= at && at < end; }
  bool contains(Range other) const { return begin <= other.begin && other.end <= end; }
  Range hull(Range other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }
  bool overlaps(Range other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
};

[[noreturn]] inline void throw_overflow() {
  throw Error(Cause::count, "a size or an offset does not fit in 63 bits");
}

inline Bytes checked_add(Bytes a, Bytes b) {
  Bytes sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw_overflow();
  return sum;
}

inline Bytes checked_multiply(Bytes a, Bytes b) {
  Bytes product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw_overflow();
  return product;
}

template <class To>
To narrow(Bytes value) {
  const auto result = static_cast<To>(value);
  if (static_cast<Bytes>(result) != value) {
    throw Error(Cause::count, std::to_string(value) + " is too large for the call that takes it");
  }
  return result;
}

constexpr Bytes round_down(Bytes value, Bytes unit) { return value - value % unit; }
constexpr Bytes divide_up(Bytes value, Bytes unit) {
  return value / unit + (value % unit > 0 ? 1 : 0);
}
constexpr Bytes round_up(Bytes value, Bytes unit) { return divide_up(value, unit) * unit; }

}  // namespace gpuio
