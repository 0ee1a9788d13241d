#include "memory/kept_table.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "layout/walk.hpp"
#include "support/immortal.hpp"

namespace gpuio::kernel {
namespace {

constexpr Bytes kBudget = 64 * kMiB;
constexpr Bytes kEntrySize = sizeof(Entry);
constexpr Bytes kRowsPerIndex = 256;
constexpr Bytes kLargestLayout = Bytes{1} << (62 - kWidthBits);

struct Kept {
  DevicePool memory;
  std::mutex mutex;
  std::list<std::shared_ptr<const KeptTable>> tables;  // The one used last comes first.
};

}  // namespace

KeptTable::KeptTable(const Layout& layout)
    : node_(layout.shared_node()),
      lowest_(layout.node()->bounds.begin),
      shape_(layout.node()->bits, layout.size(), layout.runs()) {}

std::shared_ptr<const KeptTable> KeptTable::find(const Layout& layout, const Device& device) {
  Kept& kept = immortal<Kept>();
  const std::lock_guard lock(kept.mutex);
  auto& tables = kept.tables;
  const auto found = std::find_if(tables.begin(), tables.end(), [&](const auto& table) {
    return table->block_->device == &device && table->node_.lock().get() == layout.node();
  });
  if (found == tables.end()) return nullptr;
  if (!(*found)->block_->memory->intact()) {
    tables.erase(found);
    return nullptr;
  }
  tables.splice(tables.begin(), tables, found);
  return tables.front();
}

std::shared_ptr<KeptTable> KeptTable::allocate(const Layout& layout, Device& device) {
  if (layout.runs() > kBudget / kEntrySize || layout.size() > kLargestLayout) return nullptr;
  auto table = std::make_shared<KeptTable>(layout);
  const Bytes widest = table->shape_.widest();
  for_each_piece(layout, {0, layout.size()}, [&](const Piece& piece) {
    table->rows_ += piece.width <= widest ? 1 : divide_up(piece.width, widest);
  });
  const Bytes size = table->rows_ * kEntrySize;
  if (size > kBudget) return nullptr;

  Kept& kept = immortal<Kept>();
  {
    const std::lock_guard lock(kept.mutex);
    kept.tables.remove_if([](const auto& old) { return old->node_.expired(); });
    while (!kept.tables.empty() && kept.memory.room(kBudget) < size) kept.tables.pop_back();
  }
  table->block_ = kept.memory.take(device, size, kBudget);
  return table->block_ ? table : nullptr;
}

void KeptTable::fill(const Layout& layout, FunctionRef<std::pair<Entry*, Bytes>()> next_room,
                     FunctionRef<void(Address, Bytes)> send) {
  index_.reserve(divide_up(rows_, kRowsPerIndex));
  std::pair<Entry*, Bytes> room;
  Bytes sent = 0;
  Bytes filled = 0;
  for_each_piece(layout.shifted(-layout.origin()), {0, layout.size()}, [&](const Piece& piece) {
    for (Bytes inside = 0; inside < piece.width; inside += shape_.widest()) {
      if (filled == 0) room = next_room();
      if ((sent + filled) % kRowsPerIndex == 0) index_.push_back(piece.packed + inside);
      room.first[filled++] = shape_.row(piece, inside);
      if (filled < room.second && sent + filled < rows_) continue;
      send(block_->memory->address() + sent * kEntrySize, filled);
      sent += std::exchange(filled, 0);
    }
  });
}

void KeptTable::keep(std::shared_ptr<const KeptTable> table) {
  Kept& kept = immortal<Kept>();
  const std::lock_guard lock(kept.mutex);
  kept.tables.push_front(std::move(table));
}

void KeptTable::release_all() {
  Kept& kept = immortal<Kept>();
  {
    const std::lock_guard lock(kept.mutex);
    kept.tables.clear();
  }
  kept.memory.release();
}

void KeptTable::for_each_launch(Direction direction, Bases bases, Range packed,
                                Conversion conversion,
                                FunctionRef<void(const Launch&)> visit) const {
  // The kernel skips what lies outside the range in the rows at either end.
  const auto first = std::upper_bound(index_.begin(), index_.end(), packed.begin) - 1;
  const auto last = std::lower_bound(first, index_.end(), packed.end);
  const Bytes end = std::min((last - index_.begin()) * kRowsPerIndex, rows_);
  for (Bytes row = (first - index_.begin()) * kRowsPerIndex; row < end; row += shape_.most_rows()) {
    visit(shape_.launch(direction, {bases.at + lowest_, bases.packed}, lowest_, packed,
                        block_->memory->address() + row * kEntrySize,
                        std::min(end - row, shape_.most_rows()), conversion));
  }
}

}  // namespace gpuio::kernel
