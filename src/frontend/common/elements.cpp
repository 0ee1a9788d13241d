#include "frontend/common/elements.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstring>

namespace gpuio::wrapper {
namespace {

// Doubles are ordered as their bits are. The sum carries any above FLT_MAX into the sign bit,
// without a branch, so that the loop is vectorized.
bool fit_floats(const std::byte* doubles, Index count) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  constexpr uint64_t kLargest = 0x47EFFFFFE0000000;  // FLT_MAX, as a double.
  constexpr Index kLanes = 8;
  std::array<uint64_t, kLanes> carries{};
  const auto add = [&](Index lane, Index i) {
    uint64_t bits = 0;
    std::memcpy(&bits, doubles + i * sizeof bits, sizeof bits);
    carries[lane] |= (bits & ~kSign) + (kSign - 1 - kLargest);
  };
  Index done = 0;
  for (; count - done >= kLanes; done += kLanes) {
#pragma GCC unroll 8
    for (Index lane = 0; lane < kLanes; ++lane) add(lane, done + lane);
  }
  for (; done < count; ++done) add(0, done);
  return *std::max_element(carries.begin(), carries.end()) < kSign;
}

// A cast would round the doubles just above FLT_MAX down to it.
void make_infinite_beyond_floats(std::byte* doubles, Index count) {
  for (; count > 0; --count, doubles += sizeof(double)) {
    double value = 0;
    std::memcpy(&value, doubles, sizeof value);
    if (std::fabs(value) > FLT_MAX) value = std::copysign(HUGE_VAL, value);
    std::memcpy(doubles, &value, sizeof value);
  }
}

}  // namespace

bool Elements::encode(std::byte* from, std::byte* to, Index count) const {
  if (conversion == Conversion::none || conversion == Conversion::swap) {
    decode(from, to, count);
    return true;
  }
  constexpr Index kCached = 512;  // The check leaves these in the CPU's first cache.
  for (Index done = 0; done < count; done += kCached) {
    const Index now = std::min(kCached, count - done);
    std::byte* doubles = from + done * sizeof(double);
    std::byte* floats = to + done * sizeof(float);
    if (!fit_floats(doubles, now)) {
      if (conversion == Conversion::narrow_in_range) {
        if (to == from)
          decode(static_cast<std::byte*>(std::memcpy(floats, to, floats - to)), from, done);
        return false;
      }
      make_infinite_beyond_floats(doubles, now);
    }
    gpuio_core_narrow(doubles, floats, now);
  }
  return true;
}

void Elements::decode(const std::byte* from, std::byte* to, Index count) const {
  if (encoded_width() != width) return gpuio_core_widen(from, to, count);
  if (from != to) std::memcpy(to, from, count * width);
  if (conversion == Conversion::swap) gpuio_core_swap(to, width, count);
}

}  // namespace gpuio::wrapper
