#include "memory/buffer.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "layout/walk.hpp"
#include "support/pages.hpp"

namespace gpuio {
namespace {

std::string hex(Address address) {
  std::string text(sizeof "0x0123456789abcdef", '\0');
  text.resize(std::snprintf(text.data(), text.size(), "0x%llx",
                            static_cast<unsigned long long>(address.bits())));
  return text;
}

// With its ranges as offsets from `base`.
std::optional<Allocation> locate_from(Address base, Bytes offset) {
  auto found = locate(base + offset);
  if (!found) return found;
  for (Range* range : {&found->bounds, &found->usable})
    *range = {range->begin + offset, range->end + offset};
  return found;
}

[[noreturn]] void throw_overrun(Range wanted, Range allocation) {
  throw Error(Cause::buffer, "the buffer overruns its device allocation: it spans " +
                                 std::to_string(wanted.size()) + " bytes from offset " +
                                 std::to_string(wanted.begin - allocation.begin) +
                                 " of an allocation of " + std::to_string(allocation.size()));
}

}  // namespace

// Counts and strides in elements stay inside one object, so such a subtree takes a query or two
// and is an overrun if it leaves its allocation. Only displacements in bytes can name several.
class Buffer::Classifier {
 public:
  Classifier(Address base, Range bounds) : base_(base), bounds_(bounds) {}

  void classify(const Layout& layout) {
    const Range bounds = layout.bounds();
    if (inside_known(bounds)) return;
    const auto first = locate(bounds.begin);
    if (first && first->bounds.contains(bounds)) return add_allocation(layout, *first);
    if (first && !layout.separable() && is_lone_mapping(bounds.begin, *first))
      return add_allocation(layout, *first);
    if (!layout.separable()) return add_host(bounds, first);
    if (layout.contiguous()) return classify_neighbours(bounds);

    const Node& node = *layout.node();
    for (Bytes i = 0; i < node.count; ++i) {
      classify(node.element.shifted(layout.origin() + i * node.stride));
    }
    for (std::size_t i = 0; i < node.entries.size(); ++i) {
      classify(node.entry(i).shifted(layout.origin()));
    }
  }

  // An address that no driver knows is host memory, or the void beside a device allocation.
  void check_host_parts() {
    // A displacement may have carried the whole buffer out of the allocation that `base` is in.
    if (regions_.empty() && (base_.null() || bounds_.begin == 0 || !locate(0))) return;
    for (; checked_ < host_.size(); ++checked_) {
      const Range part = host_[checked_];
      for (const Address address : {base_ + part.begin, base_ + (part.end - 1)}) {
        if (cpu_can_read(address)) continue;
        throw Error(Cause::buffer, "the buffer overruns its device allocation: it reaches " +
                                       hex(address) + ", which is neither device nor host memory");
      }
    }
  }

  bool on_one_device() const {
    if (regions_.empty() || !host_.empty()) return false;
    Device* device = regions_.begin()->second.device;
    return regions_.size() == 1 ||
           std::all_of(regions_.begin(), regions_.end(), [&](const auto& region) {
             return region.second.device == device && device->is_lone_mapping(base_ + region.first);
           });
  }

  const std::map<Bytes, Region>& regions() const { return regions_; }

 private:
  std::optional<Allocation> locate(Bytes offset) const { return locate_from(base_, offset); }

  bool is_lone_mapping(Bytes offset, const Allocation& found) const {
    return found.device != nullptr && found.device->is_lone_mapping(base_ + offset);
  }

  Range whole_pages(Range range) const {
    return {range.begin - (base_ + range.begin).past(kPage),
            range.end - 1 - (base_ + (range.end - 1)).past(kPage) + kPage};
  }

  bool inside_known(Range bounds) const {
    if (!host_.empty() && whole_pages(host_.back()).contains(bounds)) return true;
    const auto after = regions_.upper_bound(bounds.begin);
    return after != regions_.begin() && std::prev(after)->second.range.contains(bounds);
  }

  void add_host(Range bounds, std::optional<Allocation> touched) {
    if (!touched && whole_pages(bounds).size() > kPage) touched = locate(bounds.end - 1);
    if (touched) throw_overrun(bounds, touched->bounds);
    host_.push_back(bounds);
    // An overrun may have more parts than there is time or memory to list.
    if (host_.size() % kPartsPerCheck == 0) check_host_parts();
  }

  // Separate parts that happened to touch.
  void classify_neighbours(Range rest) {
    while (!rest.empty()) {
      const auto found = locate(rest.begin);
      if (!found) return add_host(rest, found);
      const Bytes length = std::min(rest.end, found->bounds.end) - rest.begin;
      add_allocation(Layout::run(length).shifted(rest.begin), *found);
      rest.begin += length;
    }
  }

  // A reservation may have holes. The buffer may step over them, but no copy may.
  void add_allocation(const Layout& layout, Allocation allocation) {
    const Range bounds = layout.bounds();
    const bool lone = !allocation.bounds.contains(bounds);
    if (add_mappings(bounds, allocation, lone) == bounds.end) return;
    for_each_piece(layout, {0, layout.size()}, [&](const Piece& piece) {
      const Range wanted{piece.at, piece.at + piece.width};
      if (inside_known(wanted)) return;
      const Bytes reached = add_mappings(wanted, locate(piece.at).value_or(Allocation{}), lone);
      if (reached == wanted.end) return;
      throw Error(Cause::buffer, "the buffer reaches " + hex(base_ + reached) +
                                     (lone ? ", which is not mapped: it overruns its virtual memory"
                                           : ", which is reserved on the device but not mapped"));
    });
  }

  // Where the driver takes each mapping for an allocation, no copy may cross from one to the next.
  Bytes add_lone_mappings(Range wanted) {
    while (!wanted.empty()) {
      const auto found = locate(wanted.begin);
      if (!found || !is_lone_mapping(wanted.begin, *found)) break;
      regions_[found->usable.begin] = {found->usable, found->device};
      wanted.begin = std::min(found->usable.end, wanted.end);
    }
    return wanted.begin;
  }

  // Adds the mapped start of `wanted`, as one region unless `lone`, and returns where that ends.
  Bytes add_mappings(Range wanted, const Allocation& first, bool lone) {
    if (lone) return add_lone_mappings(wanted);
    if (first.usable.empty()) return wanted.begin;
    Region region{first.usable, first.device};
    while (region.range.end < wanted.end) {
      const auto next = locate(region.range.end);
      if (!next || next->usable.empty()) break;
      region.range.end = next->usable.end;
    }
    // Mappings found before may overlap this run of them.
    auto other = regions_.upper_bound(region.range.begin);
    if (other != regions_.begin() && std::prev(other)->second.range.end > region.range.begin)
      --other;
    while (other != regions_.end() && other->first < region.range.end) {
      region.range = {std::min(region.range.begin, other->first),
                      std::max(region.range.end, other->second.range.end)};
      other = regions_.erase(other);
    }
    regions_[region.range.begin] = region;
    return std::min(region.range.end, wanted.end);
  }

  static constexpr std::size_t kPartsPerCheck = 1024;

  Address base_;
  Range bounds_;
  std::map<Bytes, Region> regions_;
  std::vector<Range> host_;
  std::size_t checked_ = 0;
};

Buffer::Buffer(const void* base, const Layout& layout) : base_(address_of(base)), layout_(layout) {
  if (layout_.size() == 0) return;
  const Range bounds = layout_.bounds();
  const auto first = locate_from(base_, bounds.begin);
  if (first && first->usable.contains(bounds)) {
    first_ = {first->usable, first->device};
    on_one_device_ = true;
    return;
  }
  if (!first && looks_like_level_zero(base_ + bounds.begin) && any_driver_takes_contexts()) {
    warn_once(
        "a buffer has the address of an Intel GPU's memory, but Level Zero does not know it, so "
        "the "
        "call will end in \"Bad address\"; if it belongs to a context of your own or of SYCL's, "
        "gpuio_add_ze_context may be the cure");
  }
  if (!first && layout_.contiguous() && !layout_.separable() && layout.origin() == 0) return;

  Classifier classifier(base_, bounds);
  classifier.classify(layout_);
  const auto& regions = classifier.regions();
  classifier.check_host_parts();
  on_one_device_ = classifier.on_one_device();
  if (!regions.empty()) first_ = regions.begin()->second;
  if (regions.size() > 1) {
    for (const auto& [begin, region] : regions) sorted_.push_back(region);
  }
}

std::vector<Device*> Buffer::devices() const {
  std::vector<Device*> all;
  if (first_.device != nullptr) all.push_back(first_.device);
  for (const Region& region : sorted_) {
    if (std::count(all.begin(), all.end(), region.device) == 0) all.push_back(region.device);
  }
  return all;
}

// A file system that pins the pages of a large request, as Lustre does, fails with EFAULT on those
// that Linux cannot pin. process_vm_readv pins what it reads.
bool Buffer::shared_with_cpu() const {
  if (!on_one_device_ || !sorted_.empty() || !device()->traits().shares_host_memory) return false;
  std::byte copy{};
  const iovec to{&copy, 1};
  const iovec from{pointer_to(base_ + layout_.bounds().begin), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

Region Buffer::region_at(Bytes offset) const {
  if (first_.range.contains(offset)) return first_;
  if (first_.device == nullptr) return {{-kNoLimit, kNoLimit}, nullptr};
  if (offset < first_.range.begin) return {{-kNoLimit, first_.range.begin}, nullptr};
  if (sorted_.empty()) return {{first_.range.end, kNoLimit}, nullptr};
  const auto after =
      std::upper_bound(sorted_.begin(), sorted_.end(), offset,
                       [](Bytes at, const Region& region) { return at < region.range.begin; });
  const Region& before = *std::prev(after);
  if (before.range.contains(offset)) return before;
  return {{before.range.end, after == sorted_.end() ? kNoLimit : after->range.begin}, nullptr};
}

}  // namespace gpuio
