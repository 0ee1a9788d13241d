#include "source/launcher.hpp"

#include "kernel/work.hpp"
#include "source/self_check.hpp"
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
  if (!ready_for_box(region, bases, packed)) return false;
  if (!tables_) {
    table_entries_ = std::clamp(runs_, kFewestEntries, kMostEntries);
    tables_ = immortal<Pool>().take(device_, kMarks * table_entries_ * kEntrySize, max_pinned_);
  }
  tables_mapped_ = reach(*tables_);
  return !tables_mapped_.null() || decline("no pinned memory is left for its list of pieces");
}

void Launcher::launch(Queue& queue, const Box& box) {
  kernel_->launch(queue, work_for(direction_, bases_, box));
  count(Path::kernel, box.size());
}

void Launcher::launch(Queue& queue, const std::vector<Piece>& pieces) {
  Tabulator tabulator(direction_, bases_, pieces.data(), pieces.data() + pieces.size());
  for (; !tabulator.done(); side_ = 1 - side_) {
    Queue*& reader = readers_.at(side_);
    if (reader != nullptr) reader->wait(first_mark_ + side_);
    Entry* table = reinterpret_cast<Entry*>(tables_->data()) + side_ * table_entries_;
    Work work = tabulator.next(table, table_entries_);
    work.table += tables_mapped_ - address_of(tables_->data());
    kernel_->launch(queue, work);
    queue.set(first_mark_ + side_);
    reader = &queue;
  }
  if (Statistics::current() == nullptr) return;
  Bytes size = 0;
  for (const Piece& piece : pieces) size += piece.width;
  count(Path::kernel, size);
}

bool Launcher::adopt(Device& device) {
  if (device_ == &device) return kernel_ != nullptr;
  kernel_ = device.kernel();
  device_ = &device;
  reachable_ = {};
  if (!kernel_) return decline("only CUDA has one");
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
    const bool matches = matches_cpu(memory->data(), mapped, [&](const Work& work) {
      kernel_->launch(*queue, work);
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
