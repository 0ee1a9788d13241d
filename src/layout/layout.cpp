#include "layout/layout.hpp"

#include <algorithm>

namespace gpuio {
namespace {

// Sizes and offsets stay this far inside 63 bits, so that sums and differences of a few cannot
// overflow.
constexpr Bytes kFarthest = Bytes{1} << 60;

Bytes checked(Bytes bytes) {
  if (bytes < -kFarthest || bytes > kFarthest)
    throw Error(Cause::count, "a size or an offset is over the limit of 2^60 bytes");
  return bytes;
}

Range checked(Range bounds) { return {checked(bounds.begin), checked(bounds.end)}; }

}  // namespace

Layout Layout::repeated(Bytes count, Bytes stride, Parts parts) const {
  if (count == 0 || size_ == 0) return {};
  if (count == 1) return *this;
  const Bytes size = checked(checked_multiply(count, size_));
  const Bytes reach = checked_multiply(count - 1, stride);
  const Range own = bounds();
  const Range all = checked(Range{checked_add(own.begin, std::min<Bytes>(reach, 0)),
                                  checked_add(own.end, std::max<Bytes>(reach, 0))});
  if (contiguous() && stride == size_) return {origin_, size, nullptr, parts};

  auto node = std::make_shared<Node>();
  node->size = size;
  node->bounds = {all.begin - origin_, all.end - origin_};
  node->runs = count * runs();
  node->bits = stride | (node_ ? node_->bits : size_);
  node->ascending = ascending() && stride >= own.size();
  node->separable = parts == Parts::separate || (node_ && node_->separable);
  const bool continues = node_ && node_->is_repeat() && stride % node_->count == 0 &&
                         stride / node_->count == node_->stride;
  node->count = continues ? count * node_->count : count;
  node->stride = continues ? node_->stride : stride;
  node->element = continues ? node_->element : Layout(0, size_, node_, parts_);
  return {origin_, size, std::move(node), Parts::one_object};
}

Layout Layout::shifted(Bytes distance) const {
  if (size_ == 0) return {};
  const Range own = bounds();
  checked(Range{checked_add(own.begin, distance), checked_add(own.end, distance)});
  return {origin_ + distance, size_, node_, parts_};
}

Range Layout::bounds() const {
  if (!node_) return {origin_, origin_ + size_};
  return {origin_ + node_->bounds.begin, origin_ + node_->bounds.end};
}

Bytes Layout::runs() const { return node_ ? node_->runs : std::min<Bytes>(size_, 1); }
Bytes Layout::bits() const { return origin_ | (node_ ? node_->bits : size_); }
bool Layout::ascending() const { return !node_ || node_->ascending; }
bool Layout::separable() const { return node_ ? node_->separable : parts_ == Parts::separate; }

Bytes Layout::offset_of(Bytes packed) const {
  Bytes offset = origin_;
  for (const Node* node = node_.get(); node != nullptr;) {
    if (node->is_repeat()) {
      offset += packed / node->element.size_ * node->stride;
      packed %= node->element.size_;
      node = node->element.node();
    } else {
      const std::size_t index = node->entry_at(packed);
      offset += node->entries[index].origin;
      packed -= node->entries[index].packed;
      node = node->entry_node(index);
    }
  }
  return offset + packed;
}

Bytes Layout::tidy_cut(Bytes earliest, Bytes latest) const {
  if (latest >= size_) return latest;
  Bytes cut = 0;
  for (const Node* node = node_.get(); node != nullptr;) {
    if (node->is_repeat()) {
      cut += round_down(latest - cut, node->element.size_);
      node = node->element.node();
    } else {
      const std::size_t index = node->entry_at(latest - cut);
      cut += node->entries[index].packed;
      node = node->entry_node(index);
    }
    if (cut >= earliest) return cut;
  }
  return latest;
}

Layout Node::entry(std::size_t index) const {
  const Entry& found = entries[index];
  return {found.origin, entry_size(index), found.child == kRun ? nullptr : children[found.child],
          found.parts};
}

std::size_t Node::entry_at(Bytes packed) const {
  const auto after =
      std::upper_bound(entries.begin(), entries.end(), packed,
                       [](Bytes value, const Entry& entry) { return value < entry.packed; });
  return after - entries.begin() - 1;
}

ListBuilder::ListBuilder(Layout::Parts parts) : parts_(parts), list_(std::make_shared<Node>()) {
  list_->separable = parts == Layout::Parts::separate;
}

void ListBuilder::add(const Layout& part) {
  if (part.size_ == 0) return;
  if (count_ > 0 && part.node_ == first_.node_ && part.size_ == first_.size_ &&
      part.parts_ == first_.parts_) {
    if (count_ == 1) stride_ = part.origin_ - first_.origin_;
    if (part.origin_ == first_.origin_ + count_ * stride_) {
      ++count_;
      return;
    }
  }
  flush_series();
  first_ = part;
  count_ = 1;
}

void ListBuilder::flush_series() {
  constexpr Bytes kShortestRepeat = 16;  // A node costs as much memory as about ten entries.
  if (count_ >= kShortestRepeat) {
    append(first_.repeated(count_, stride_, parts_));
  } else {
    for (Bytes i = 0; i < count_; ++i) append(first_.shifted(i * stride_));
  }
  count_ = 0;
}

void ListBuilder::append(const Layout& part) {
  Node& list = *list_;
  const Range bounds = part.bounds();
  const bool first = list.entries.empty();
  if (!first && part.contiguous() && list.entries.back().child == Node::kRun &&
      list.entries.back().origin + list.entry_size(list.entries.size() - 1) == part.origin_) {
    if (parts_ == Layout::Parts::separate || part.separable()) {
      list.entries.back().parts = Layout::Parts::separate;
    }
  } else {
    if (part.node_ && (list.children.empty() || list.children.back() != part.node_)) {
      list.children.push_back(part.node_);
    }
    const int child =
        part.node_ ? narrow<int>(static_cast<Bytes>(list.children.size()) - 1) : Node::kRun;
    list.entries.push_back({part.origin_, list.size, child, part.parts_});
    list.runs += part.runs();
  }
  list.bits |= part.bits();
  list.size = checked(list.size + part.size_);
  list.ascending = list.ascending && part.ascending() && (first || bounds.begin >= list.bounds.end);
  list.separable = list.separable || part.separable();
  list.bounds = first ? bounds
                      : Range{std::min(list.bounds.begin, bounds.begin),
                              std::max(list.bounds.end, bounds.end)};
}

Layout ListBuilder::finish() {
  flush_series();
  if (list_->entries.empty()) return {};
  if (list_->entries.size() == 1) return list_->entry(0);
  list_->entries.shrink_to_fit();
  const Bytes size = list_->size;
  return {0, size, std::move(list_), Layout::Parts::one_object};
}

}  // namespace gpuio
