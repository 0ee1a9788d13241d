#include "memory/launcher.hpp"

#include <utility>

#include "memory/self_check.hpp"
#include "support/immortal.hpp"
#include "support/statistics.hpp"

namespace gpuio::kernel {
namespace {

constexpr Bytes kFewestEntries = 2 * kKiB;
constexpr Bytes kMostEntries = 16 * kKiB;
constexpr Bytes kEntrySize = sizeof(Entry);
constexpr const char* kNotPinned = "the host memory is not pinned";

}  // namespace

bool Launcher::ready_for_box(const Region& region, Bases bases, Bytes packed) {
  if (!adopt(*region.device)) return false;
  if (!reachable_.contains(region.range)) {
    const Address begin = bases.at + region.range.begin;
    if (kernel_->reach(begin) != begin)
      return decline("the buffer is not mapped for its GPU's kernels");
    reachable_ = region.range;
  }
  const Address mapped = kernel_->reach(bases.packed + packed);
  bases_ = {bases.at, mapped - packed};
  return !mapped.null() || decline(kNotPinned);
}

bool Launcher::ready_for_list(const Region& region, Bases bases, Bytes packed) {
  return ready_for_box(region, bases, packed) && take_tables();
}

bool Launcher::ready_for_kept(const Layout& list) {
  if (std::exchange(kept_for_, list.node()) == list.node()) return kept_ != nullptr;
  kept_ = KeptTable::find(list, *device_);
  if (kept_ || !take_tables()) return kept_ != nullptr;
  const auto table = KeptTable::allocate(list, *device_);
  if (!table) return false;

  // On a queue of its own, which waits for none of the application's work.
  auto queue = device_->take_queue();
  queue->begin(Sync::none);
  Entry* room = nullptr;
  const auto next_room = [&] {
    side_ = 1 - side_;
    queue->wait(side_);
    room = vacant_table();
    return std::pair(room, table_entries_);
  };
  table->fill(list, next_room, [&](Address to, Bytes rows) {
    queue->copy(Direction::read, {to, address_of(room)}, {0, 0, rows * kEntrySize, {}, {}});
    queue->set(side_);
  });
  queue->finish();
  device_->keep_queue(std::move(queue));
  KeptTable::keep(kept_ = table);
  return true;
}

bool Launcher::take_tables() {
  if (!tables_) {
    table_entries_ = std::clamp(runs_, kFewestEntries, kMostEntries);
    tables_ = immortal<Pool>().take(device_, kMarks * table_entries_ * kEntrySize, max_pinned_);
  }
  tables_mapped_ = reach(*tables_);
  return !tables_mapped_.null() || decline("no pinned memory is left for its list of pieces");
}

Entry* Launcher::vacant_table() {
  if (Queue* reader = std::exchange(readers_.at(side_), nullptr)) reader->wait(first_mark_ + side_);
  return reinterpret_cast<Entry*>(tables_->data()) + side_ * table_entries_;
}

void Launcher::launch(Queue& queue, const Box& box, Conversion conversion) {
  kernel_->launch(queue, launch_for(direction_, bases_, box, conversion));
  count(Path::kernel, box.size());
}

void Launcher::launch(Queue& queue, const std::vector<Piece>& pieces, Conversion conversion) {
  Tabulator tabulator(direction_, bases_, pieces.data(), pieces.data() + pieces.size(), conversion);
  for (; !tabulator.done(); side_ = 1 - side_) {
    const Address mapped = tables_mapped_ + side_ * table_entries_ * kEntrySize;
    kernel_->launch(queue, tabulator.next(vacant_table(), mapped, table_entries_));
    queue.set(first_mark_ + side_);
    readers_.at(side_) = &queue;
  }
  if (Statistics::current() == nullptr) return;
  Bytes size = 0;
  for (const Piece& piece : pieces) size += piece.width;
  count(Path::kernel, size);
}

void Launcher::launch_kept(Queue& queue, Bytes origin, Bytes to, Range packed,
                           Conversion conversion) {
  const Bases bases{bases_.at + origin, bases_.packed + conversion.converted(to)};
  kept_->for_each_launch(direction_, bases, packed, conversion,
                         [&](const Launch& launch) { kernel_->launch(queue, launch); });
  count(Path::kernel, packed.size());
}

bool Launcher::adopt(Device& device) {
  if (device_ == &device) return kernel_ != nullptr;
  kernel_ = device.kernel();
  device_ = &device;
  reachable_ = {};
  if (!kernel_) return decline("memory that only HSA knows has none");
  const auto defect = kernel_->defect([&] { return self_check(device); });
  if (defect && defect->empty()) return true;
  kernel_.reset();
  return decline(defect.value_or("no pinned memory is left for its self-check"));
}

// On a queue of its own, which waits for none of the application's work.
std::optional<std::string> Launcher::self_check(Device& device) const {
  const Pool::Lease memory = immortal<Pool>().take(&device, kSelfCheckBytes, max_pinned_);
  const Address mapped = reach(*memory);
  if (mapped.null()) return std::nullopt;
  try {
    auto queue = device.take_queue();
    queue->begin(Sync::none);
    const bool matches = matches_cpu(memory->data(), mapped, [&](const Launch& launch) {
      kernel_->launch(*queue, launch);
      queue->finish();
    });
    device.keep_queue(std::move(queue));
    return matches ? "" : "its self-check differs from the CPU's result";
  } catch (const Error& error) {
    return error.what();
  }
}

Address Launcher::reach(const Pool::Block& block) const {
  return block.pinned ? kernel_->reach(address_of(block.data())) : Address();
}

bool Launcher::decline(std::string_view reason) {
  if (!std::exchange(declined_, true) && Statistics::current() != nullptr)
    because("no kernel: " + std::string(reason));
  return false;
}

}  // namespace gpuio::kernel
