#include "kernel/work.hpp"

#include <utility>

namespace gpuio::kernel {
namespace {

constexpr Bytes kWidestUnit = 8;
constexpr Bytes kMostLanes = 256;
static_assert(sizeof(long) == sizeof(Bytes));
static_assert(kWidestUnit * kMostLanes < Bytes{1} << kWidthBits);

// The widest unit that divides all the numbers that were ORed into `bits`.
Bytes unit_for(Bytes bits) {
  bits |= kWidestUnit;
  return bits & -bits;
}

// The part that boxes and tables share. `bits` has the offsets and widths.
Launch launch_from(Direction direction, Bases bases, Bytes bits, Conversion conversion) {
  Launch launch{bases.at, bases.packed, {}, {}};
  bits |= bases.at.past(kWidestUnit) | bases.packed.past(kWidestUnit);
  launch.work.unit =
      conversion.change != kUnchanged ? conversion.width : static_cast<unsigned>(unit_for(bits));
  launch.work.scatter = direction == Direction::read ? 1 : 0;
  launch.work.change = conversion.change;
  return launch;
}

}  // namespace

Launch launch_for(Direction direction, Bases bases, const Box& box, Conversion conversion) {
  Axis rows = box.rows;
  Axis slices = box.slices;
  if (slices.count > 1 && slices.packed_step < rows.packed_step) std::swap(rows, slices);
  Launch launch = launch_from(
      direction, {bases.at + box.at, bases.packed + conversion.converted(box.packed)},
      box.width | rows.step | rows.packed_step | slices.step | slices.packed_step, conversion);
  Work& work = launch.work;
  work.row_step = rows.step;
  work.row_packed_step = rows.packed_step;
  work.slice_step = slices.step;
  work.slice_packed_step = slices.packed_step;
  work.rows = narrow<unsigned>(rows.count);
  work.threads = narrow<int>(box.size() / work.unit);
  work.lanes = narrow<unsigned>(box.width / work.unit);
  return launch;
}

RowShape::RowShape(Bytes bits, Bytes size, Bytes pieces)
    : bits_(bits),
      widest_(unit_for(bits) *
              std::clamp<Bytes>(divide_up(size / unit_for(bits), std::max<Bytes>(pieces, 1)), 1,
                                kMostLanes)) {}

Entry RowShape::row(const Piece& piece, Bytes inside) const {
  return {piece.at + inside, (piece.packed + inside) * (Bytes{1} << kWidthBits) +
                                 std::min(piece.width - inside, widest_)};
}

Launch RowShape::launch(Direction direction, Bases bases, Bytes at, Range packed, Address table,
                        Bytes rows, Conversion conversion) const {
  Launch launch = launch_from(direction, bases, bits_ | at | packed.begin | packed.end, conversion);
  launch.table = table;
  Work& work = launch.work;
  work.at = -at;
  work.packed = -packed.begin;
  work.packed_end = packed.size();
  work.lanes = static_cast<unsigned>(widest_ / work.unit);
  work.threads = narrow<int>(rows * work.lanes);
  return launch;
}

Tabulator::Tabulator(Direction direction, Bases bases, const Piece* first, const Piece* last,
                     Conversion conversion)
    : direction_(direction), bases_(bases), conversion_(conversion), next_(first), last_(last) {
  Bytes bits = 0;
  Bytes size = 0;
  for (const Piece* piece = first; piece != last; ++piece) {
    bits |= piece->at | piece->packed | piece->width;
    size += piece->width;
    packed_ = {std::min(packed_.begin, piece->packed),
               std::max(packed_.end, piece->packed + piece->width)};
  }
  shape_ = RowShape(bits, size, last - first);
}

Launch Tabulator::next(Entry* table, Address mapped, Bytes capacity) {
  const Bytes at = next_->at;
  Bytes rows = 0;
  for (; rows < capacity && !done(); ++rows) {
    table[rows] = shape_.row(*next_, inside_);
    inside_ += shape_.widest();
    if (inside_ >= next_->width) {
      ++next_;
      inside_ = 0;
    }
  }
  return shape_.launch(direction_,
                       {bases_.at + at, bases_.packed + conversion_.converted(packed_.begin)}, at,
                       packed_, mapped, rows, conversion_);
}

}  // namespace gpuio::kernel
