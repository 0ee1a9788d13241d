#include "device/device.hpp"

#include "device/thread_fence.hpp"

namespace gpuio {

void Queue::copy_pieces(Direction direction, Bases bases, const std::vector<Piece>& pieces) {
  for (const Piece& piece : pieces)
    copy(direction, bases, {piece.at, piece.packed, piece.width, {}, {}});
}

void Device::copy_now(Direction direction, Bases bases, Bytes size, Sync sync) {
  auto queue = take_queue();
  queue->begin(sync);
  queue->copy(direction, bases, {0, 0, size, {}, {}});
  queue->finish();
  keep_queue(std::move(queue));
}

std::unique_ptr<Fence> Device::fence(Sync sync) {
  if (sync != Sync::device) return nullptr;
  auto fence = std::make_unique<ThreadFence>();
  fence->add(reinterpret_cast<std::uintptr_t>(this), [this] {
    auto queue = take_queue();
    queue->begin(Sync::device);
    keep_queue(std::move(queue));
  });
  return fence;
}

double Device::copy_nanoseconds(const Box& box) const {
  return static_cast<double>(box.runs()) * traits_.row_nanoseconds;
}

const char* copying(Direction direction) {
  return direction == Direction::write ? "copying from the GPU" : "copying to the GPU";
}

Range range_around(Address address, Address begin, std::uint64_t size) {
  // Further than any layout reaches, and near enough that adding an offset cannot overflow.
  constexpr std::uint64_t kFarthest = std::uint64_t{1} << 62;
  const std::uint64_t below = address.bits() - begin.bits();
  if (below >= size) return {};
  return {-static_cast<Bytes>(std::min(below, kFarthest)),
          static_cast<Bytes>(std::min(size - below, kFarthest))};
}

bool Device::accepts(const Box& box) const {
  if (box.rows.count == 1) return true;
  const auto nests = [&](Bytes Axis::*side) {
    const Bytes pitch = box.rows.*side;
    const Bytes slice = box.slices.*side;
    if (pitch < box.width || pitch > traits_.max_pitch) return false;
    if (box.slices.count > 1 && (slice % pitch != 0 || slice / pitch < box.rows.count))
      return false;
    return (box.slices.count - 1) * slice + box.rows.count * pitch <= traits_.max_strided_reach;
  };
  return nests(&Axis::step) && nests(&Axis::packed_step);
}

}  // namespace gpuio
