#pragma once

#include <memory>
#include <vector>

#include "support/bytes.hpp"

namespace gpuio {

struct Node;

// The bytes that a datatype names, in the order in which they are packed: one run, or a tree of
// repeats and lists. A subarray is a few nodes however many rows it has. Immutable.
class Layout {
 public:
  // Where a constructor takes displacements in bytes, its parts may be separate allocations.
  enum class Parts { one_object, separate };

  Layout() = default;
  static Layout run(Bytes size) { return {0, size, nullptr, Parts::one_object}; }
  Layout repeated(Bytes count, Bytes stride, Parts parts = Parts::one_object) const;
  Layout shifted(Bytes distance) const;

  Bytes size() const { return size_; }
  Bytes origin() const { return origin_; }
  const Node* node() const { return node_.get(); }  // Null for a run.
  const std::shared_ptr<const Node>& shared_node() const { return node_; }
  bool contiguous() const { return !node_; }

  // From the lowest byte to one past the highest.
  Range bounds() const;
  // The number of runs, or a little more.
  Bytes runs() const;
  // Whether every byte lies above the one packed before it.
  bool ascending() const;
  // Whether it may span several allocations.
  bool separable() const;

  // Its origin and every offset and width in it, ORed together. What divides this divides them.
  Bytes bits() const;

  // Where the byte at this packed offset lies.
  Bytes offset_of(Bytes packed) const;

  // The packed offset in [earliest, latest] that ends the largest whole element: cutting there
  // keeps a chunk to few boxes.
  Bytes tidy_cut(Bytes earliest, Bytes latest) const;

 private:
  friend class ListBuilder;
  friend struct Node;
  Layout(Bytes origin, Bytes size, std::shared_ptr<const Node> node, Parts parts)
      : origin_(origin), size_(size), node_(std::move(node)), parts_(parts) {}

  Bytes origin_ = 0;
  Bytes size_ = 0;
  std::shared_ptr<const Node> node_;
  Parts parts_ = Parts::one_object;  // Of a run: whether separate parts were merged into it.
};

// Offsets are relative to the origin of the layout that holds the node.
struct Node {
  // A run, or children[child].
  struct Entry {
    Bytes origin;
    Bytes packed;
    int child;
    Layout::Parts parts;
  };
  static constexpr int kRun = -1;

  Bytes size = 0;
  Range bounds;
  Bytes runs = 0;
  Bytes bits = 0;
  bool ascending = true;
  bool separable = false;

  // A repeat.
  Bytes count = 0;
  Bytes stride = 0;
  Layout element;

  // A list.
  std::vector<Entry> entries;
  std::vector<std::shared_ptr<const Node>> children;

  bool is_repeat() const { return entries.empty(); }
  Bytes entry_size(std::size_t index) const {
    return (index + 1 < entries.size() ? entries[index + 1].packed : size) - entries[index].packed;
  }
  const Node* entry_node(std::size_t index) const {
    return entries[index].child == kRun ? nullptr : children[entries[index].child].get();
  }
  Layout entry(std::size_t index) const;
  std::size_t entry_at(Bytes packed) const;
};

// Concatenates layouts. Neighbours that touch become one run, and evenly spaced ones a repeat.
class ListBuilder {
 public:
  explicit ListBuilder(Layout::Parts parts);
  void add(const Layout& part);
  Layout finish();

 private:
  void flush_series();
  void append(const Layout& part);

  Layout::Parts parts_;
  std::shared_ptr<Node> list_;
  // Parts of one shape at a constant stride, not yet appended.
  Layout first_;
  Bytes count_ = 0;
  Bytes stride_ = 0;
};

}  // namespace gpuio
