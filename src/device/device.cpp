#include "device/device.hpp"

namespace gpuio {

void Queue::copy_pieces(Direction direction, const std::vector<Piece>& pieces) {
  for (const Piece& piece : pieces) copy(direction, {piece.at, piece.packed, piece.width, {}, {}});
}

void Device::copy_now(Direction direction, const Piece& piece, Sync sync) {
  auto queue = take_queue();
  queue->begin(sync);
  queue->copy(direction, {piece.at, piece.packed, piece.width, {}, {}});
  queue->finish();
  keep_queue(std::move(queue));
}

std::unique_ptr<Fence> Device::fence(Sync sync) {
  auto queue = take_queue();
  queue->begin(sync);
  queue->set(0);
  queue->wait(0);
  keep_queue(std::move(queue));
  return nullptr;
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
