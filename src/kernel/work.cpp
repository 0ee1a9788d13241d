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

long long bits_of(Address address) { return static_cast<long long>(address.bits()); }

}  // namespace

Work work_for(Direction direction, Bases bases, const Box& box) {
  Axis rows = box.rows;
  Axis slices = box.slices;
  if (slices.count > 1 && slices.packed_step < rows.packed_step) std::swap(rows, slices);
  Work work{};
  work.packed = bits_of(bases.packed + box.packed);
  work.at = bits_of(bases.at + box.at);
  work.row_step = rows.step;
  work.row_packed_step = rows.packed_step;
  work.slice_step = slices.step;
  work.slice_packed_step = slices.packed_step;
  work.rows = narrow<unsigned>(rows.count);
  work.unit = unit_for(work.at | work.packed | box.width | rows.step | rows.packed_step |
                       slices.step | slices.packed_step);
  work.threads = narrow<int>(box.size() / work.unit);
  work.lanes = narrow<unsigned>(box.width / work.unit);
  work.scatter = direction == Direction::read ? 1 : 0;
  return work;
}

Tabulator::Tabulator(Direction direction, Bases bases, const Piece* first, const Piece* last)
    : bases_(bases), next_(first), last_(last) {
  if (done()) return;
  Bytes bits = bits_of(bases.at) | bits_of(bases.packed);
  Bytes size = 0;
  for (const Piece* piece = first; piece != last; ++piece) {
    bits |= piece->at | piece->packed | piece->width;
    size += piece->width;
  }
  work_.packed = bits_of(bases.packed);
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
    const Bytes offset = next_->packed + inside_;
    table[rows] = {bits_of(bases_.at + next_->at + inside_),
                   offset * (Bytes{1} << Entry::kWidthBits) + width};
    inside_ += width;
    if (inside_ == next_->width) {
      ++next_;
      inside_ = 0;
    }
  }
  Work work = work_;
  work.table = bits_of(address_of(table));
  work.threads = narrow<unsigned>(rows * work.lanes);
  return work;
}

}  // namespace gpuio::kernel
