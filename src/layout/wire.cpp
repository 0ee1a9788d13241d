#include "layout/wire.hpp"

#include <algorithm>

namespace gpuio {
namespace {

// A layout is its origin, then a run's size, or one of these and its parts.
constexpr Bytes kRepeat = -1;
constexpr Bytes kList = -2;

// What is left of `room` after the node's words, or a negative number.
Bytes room_after(const Node* node, Bytes room) {
  if (node == nullptr) return room - 2;
  if (node->is_repeat()) return room_after(node->element.node(), room - 4);
  room -= 3;
  for (std::size_t i = 0; i < node->entries.size() && room >= 0; ++i)
    room = room_after(node->entry_node(i), room);
  return room;
}

}  // namespace

bool needs_more_words(const Layout& layout, Bytes most) {
  return room_after(layout.node(), most) < 0;
}

Layout slice(const Layout& layout, Range packed) {
  if (packed.empty()) return {};
  if (packed.size() == layout.size()) return layout;
  if (layout.contiguous())
    return Layout::run(packed.size()).shifted(layout.origin() + packed.begin);

  const Node& node = *layout.node();
  ListBuilder parts(Layout::Parts::one_object);
  for (Bytes next = packed.begin; next < packed.end;) {
    Layout part;
    if (node.is_repeat()) {
      const Bytes size = node.element.size();
      const Bytes inside = next % size;
      const Bytes whole = inside == 0 ? (packed.end - next) / size : 0;
      part = whole > 0 ? node.element.repeated(whole, node.stride)
                       : slice(node.element, {inside, std::min(size, packed.end - next + inside)});
      part = part.shifted(next / size * node.stride);
    } else {
      const std::size_t index = node.entry_at(next);
      const Bytes start = node.entries[index].packed;
      part = slice(node.entry(index),
                   {next - start, std::min(node.entry_size(index), packed.end - start)});
    }
    parts.add(part);
    next += part.size();
  }
  return parts.finish().shifted(layout.origin());
}

void serialize(const Layout& layout, std::vector<Bytes>& words) {
  words.push_back(layout.origin());
  if (layout.contiguous()) return words.push_back(layout.size());
  const Node& node = *layout.node();
  if (node.is_repeat()) {
    words.insert(words.end(), {kRepeat, node.count, node.stride});
    return serialize(node.element, words);
  }
  words.insert(words.end(), {kList, static_cast<Bytes>(node.entries.size())});
  for (std::size_t i = 0; i < node.entries.size(); ++i) serialize(node.entry(i), words);
}

Layout deserialize(const Bytes*& words) {
  const Bytes origin = *words++;
  const Bytes kind = *words++;
  if (kind >= 0) return Layout::run(kind).shifted(origin);
  const Bytes count = *words++;
  if (kind == kRepeat) {
    const Bytes stride = *words++;
    return deserialize(words).repeated(count, stride).shifted(origin);
  }
  ListBuilder parts(Layout::Parts::one_object);
  for (Bytes i = 0; i < count; ++i) parts.add(deserialize(words));
  return parts.finish().shifted(origin);
}

}  // namespace gpuio
