#include "kernel/work.hpp"

#include <utility>

namespace gpuio::kernel {
namespace {

constexpr Bytes kWidestUnit = 8;
constexpr Bytes kMostLanes = 256;
static_assert(kWidestUnit * kMostLanes < Bytes{1} << Entry::kWidthBits);

// The widest unit that divides all the numbers that were ORed into `bits`.
unsigned unit_for(Bytes bits) {
  bits |= kWidestUnit;
  return static_cast<unsigned>(bits & -bits);
}

}  // namespace

Work work_for(Direction direction, const Box& box) {
  Axis rows = box.rows;
  Axis slices = box.slices;
  if (slices.count > 1 && slices.packed_step < rows.packed_step) std::swap(rows, slices);
  Work work{};
  work.packed = box.packed;
  work.at = box.at;
  work.row_step = rows.step;
  work.row_packed_step = rows.packed_step;
  work.slice_step = slices.step;
  work.slice_packed_step = slices.packed_step;
  work.rows = narrow<unsigned>(rows.count);
  work.unit = unit_for(box.at | box.packed | box.width | rows.step | rows.packed_step |
                       slices.step | slices.packed_step);
  work.threads = narrow<int>(box.size() / work.unit);
  work.lanes = narrow<unsigned>(box.width / work.unit);
  work.scatter = direction == Direction::read ? 1 : 0;
  return work;
}

Tabulator::Tabulator(Direction direction, const Piece* first, const Piece* last)
    : next_(first), last_(last) {
  if (done()) return;
  Bytes bits = 0;
  Bytes size = 0;
  for (const Piece* piece = first; piece != last; ++piece) {
    bits |= piece->at | piece->packed | piece->width;
    size += piece->width;
  }
  work_.packed = first->packed;
  work_.unit = unit_for(bits);
  work_.lanes = static_cast<unsigned>(
      std::clamp<Bytes>(divide_up(size / work_.unit, last - first), 1, kMostLanes));
  work_.scatter = direction == Direction::read ? 1 : 0;
}

Work Tabulator::next(Entry* table, Bytes capacity) {
  const Bytes widest = Bytes{work_.lanes} * work_.unit;
  Bytes rows = 0;
  for (; rows < capacity && !done(); ++rows) {
    const Bytes width = std::min(next_->width - inside_, widest);
    const Bytes offset = next_->packed + inside_ - work_.packed;
    table[rows] = {next_->at + inside_, offset * (Bytes{1} << Entry::kWidthBits) + width};
    inside_ += width;
    if (inside_ == next_->width) {
      ++next_;
      inside_ = 0;
    }
  }
  Work work = work_;
  work.table = address_of(table);
  work.threads = narrow<unsigned>(rows * work.lanes);
  return work;
}

}  // namespace gpuio::kernel
