#include "frontend/common/memory.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "frontend/common/rounds.hpp"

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

}  // namespace

template <class Make>
void Memory::make(Make function) {
  gpuio_buffer* buffer = nullptr;
  gpuio_reason reason{};
  check(function(&buffer, &reason), kInvalid, reason);
  buffer_.reset(buffer);
}

Memory::Memory(const void* base, const std::vector<gpuio_box>& boxes) {
  make([&](auto... out) {
    return gpuio_core_buffer_of_boxes(base, boxes.data(), boxes.size(), out...);
  });
}

Memory::Memory(const void* base, int64_t count, MPI_Datatype type) {
  make([&](auto... out) { return gpuio_core_buffer_of_type(base, count, type, out...); });
}

Memory::Memory(const std::vector<gpuio_part>& parts) {
  make([&](auto... out) { return gpuio_core_buffer_of_parts(parts.data(), parts.size(), out...); });
}

HostCopy::HostCopy(const void* address, size_t size, int failed)
    : address_(address), size_(size), failed_(failed) {
  if (!on_device(address)) return;
  memory_.emplace(address, std::vector{run(0, size)});
  host_.resize(std::max<size_t>(size, 1));
  // Before a read too, which may leave some of the bytes alone.
  copy(GPUIO_WRITE);
}

void HostCopy::copy(gpuio_direction direction) {
  if (!memory_) return;
  in_windows({}, direction, *memory_, size_, failed_, [&](Range range, std::byte* window) {
    std::byte* kept = host_.data() + range.begin;
    std::memcpy(direction == GPUIO_WRITE ? kept : window, direction == GPUIO_WRITE ? window : kept,
                range.size);
  });
}

int through_host(gpuio_direction direction, const void* address, size_t size, int failed,
                 FunctionRef<int(void*)> with) {
  HostCopy copy(address, size, failed);
  const int status = with(copy.data());
  if (direction == GPUIO_READ && moved(status)) copy.copy_back();
  return status;
}

bool narrow_if_in_range(std::byte* from, std::byte* to, Index count) {
  constexpr Index kCached = 256;  // The check leaves these in the CPU's first cache.
  for (Index done = 0; done < count; done += kCached) {
    const Index now = std::min(kCached, count - done);
    const std::byte* doubles = from + done * sizeof(double);
    std::byte* floats = to + done * sizeof(float);
    if (fit_floats(doubles, now)) {
      gpuio_core_narrow(doubles, floats, now);
      continue;
    }
    if (to == from) gpuio_core_widen(std::memcpy(floats, to, done * sizeof(float)), from, done);
    return false;
  }
  return true;
}

}  // namespace gpuio::wrapper
