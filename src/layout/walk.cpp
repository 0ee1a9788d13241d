#include "layout/walk.hpp"

#include <algorithm>

namespace gpuio {
namespace {

// Descends the tree with `box` holding the place of the subtree and the axes of the repeats
// above it. With `kMerge` off no axis is ever added, which keeps the packed order.
template <bool kMerge, class Visit>
class Walker {
 public:
  explicit Walker(const Visit& visit) : visit_(visit) {}

  void walk(const Node* node, Range range, Box box) const {
    if (node == nullptr) {
      box.at += range.begin;
      box.width = range.size();
      visit_(box);
    } else if (node->is_repeat()) {
      walk_repeat(*node, range, box);
    } else {
      walk_list(*node, range, box);
    }
  }

 private:
  static Box moved(Box box, Bytes distance, Bytes packed_distance) {
    box.at += distance;
    box.packed += packed_distance;
    return box;
  }

  void walk_list(const Node& node, Range range, const Box& box) const {
    Box entry = box;
    for (std::size_t i = node.entry_at(range.begin);
         i < node.entries.size() && node.entries[i].packed < range.end; ++i) {
      const Bytes start = node.entries[i].packed;
      const Range part{std::max<Bytes>(range.begin - start, 0),
                       std::min(range.end - start, node.entry_size(i))};
      // One box is updated in place, since copying it would cost more than the rest of a run.
      entry.at = box.at + node.entries[i].origin;
      entry.packed = box.packed + start + part.begin - range.begin;
      if (const Node* child = node.entry_node(i)) {
        walk(child, part, entry);
      } else {
        entry.at += part.begin;
        entry.width = part.size();
        visit_(entry);
      }
    }
  }

  void walk_repeat(const Node& node, Range range, const Box& box) const {
    const Bytes size = node.element.size();
    for (Bytes next = range.begin; next < range.end;) {
      const Bytes inside = next % size;
      const Box here = moved(box, next / size * node.stride, next - range.begin);
      const Bytes whole = inside == 0 ? (range.end - next) / size : 0;
      if (whole > 1) {
        walk_whole(node.element, {whole, node.stride, size}, here);
        next += whole * size;
      } else {
        const Bytes length = std::min(size - inside, range.end - next);
        walk(node.element.node(), {inside, inside + length}, here);
        next += length;
      }
    }
  }

  void walk_whole(const Layout& element, Axis axis, Box box) const {
    if (kMerge) {
      // The new axis becomes the rows. If that makes three, the shortest is looped over.
      std::swap(axis, box.rows);
      std::swap(axis, box.slices);
      if (box.slices.count < axis.count) std::swap(axis, box.slices);
      if (box.rows.count < axis.count) {
        std::swap(axis, box.rows);
        std::swap(box.rows, box.slices);
      }
    }
    for (Bytes i = 0; i < axis.count; ++i) {
      walk(element.node(), {0, element.size()}, moved(box, i * axis.step, i * axis.packed_step));
    }
  }

  const Visit& visit_;
};

// Of an ascending layout, whose first byte need not be at its origin.
Bytes bytes_below(const Layout& layout, Bytes limit) {
  Bytes below = 0;
  Bytes size = layout.size();
  limit -= layout.origin();
  for (const Node* node = layout.node(); node != nullptr;) {
    if (limit <= node->bounds.begin) return below;
    if (limit >= node->bounds.end) return below + node->size;
    if (node->is_repeat()) {
      const Bytes whole = (limit - node->bounds.begin) / node->stride;
      const Bytes index = std::min(whole, node->count - 1);
      size = node->element.size();
      below += index * size;
      limit -= index * node->stride;
      node = node->element.node();
      continue;
    }
    const auto after =
        std::partition_point(node->entries.begin(), node->entries.end(), [&](const auto& entry) {
          const Bytes first =
              entry.child == Node::kRun ? 0 : node->children[entry.child]->bounds.begin;
          return entry.origin + first < limit;
        });
    const std::size_t index = after - node->entries.begin() - 1;
    size = node->entry_size(index);
    below += node->entries[index].packed;
    limit -= node->entries[index].origin;
    node = node->entry_node(index);
  }
  return below + std::clamp<Bytes>(limit, 0, size);
}

template <bool kMerge, class Visit>
void walk(const Layout& layout, Range packed, const Visit& visit) {
  if (packed.empty()) return;
  Box box;
  box.at = layout.origin();
  Walker<kMerge, Visit>(visit).walk(layout.node(), packed, box);
}

}  // namespace

void for_each_box(const Layout& layout, Range packed, FunctionRef<void(const Box&)> visit) {
  walk<true>(layout, packed, visit);
}

void for_each_piece(const Layout& layout, Range packed, FunctionRef<void(const Piece&)> visit) {
  walk<false>(layout, packed, [&](const Box& box) { visit({box.at, box.packed, box.width}); });
}

Bytes packed_below(const Layout& layout, Range packed, Bytes limit) {
  if (packed.empty() || bounds_of(layout, packed).end <= limit) return packed.size();
  if (layout.ascending()) {
    const Bytes within = std::max(limit, layout.bounds().begin);
    return std::max<Bytes>(bytes_below(layout, within) - packed.begin, 0);
  }
  Bytes below = 0;
  Bytes beyond = packed.size();
  while (beyond - below > 1) {
    const Bytes middle = below + (beyond - below) / 2;
    const Range added{packed.begin + below, packed.begin + middle};
    (bounds_of(layout, added).end <= limit ? below : beyond) = middle;
  }
  return below;
}

Range bounds_of(const Layout& layout, Range packed) {
  if (packed.empty()) return {};
  if (layout.ascending()) {
    return {layout.offset_of(packed.begin), layout.offset_of(packed.end - 1) + 1};
  }
  Range all{kNoLimit, -kNoLimit};
  for_each_box(layout, packed, [&](const Box& box) {
    all = {std::min(all.begin, box.bounds().begin), std::max(all.end, box.bounds().end)};
  });
  return all;
}

}  // namespace gpuio
