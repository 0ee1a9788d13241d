// Strings and lists inside host elements, whose pointers a library follows on the CPU.
#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "frontend/common/memory.hpp"

namespace gpuio::wrapper {

// The parts of a type that hold pointers.
class Pointers {
 public:
  enum class Kind { in_place, string, list };

  // `count` elements of `size` bytes each, side by side at `offset` in the type that holds them.
  Pointers(Kind kind, size_t size, size_t offset = 0, size_t count = 1)
      : kind_(kind), size_(size), offset_(offset), count_(count) {}

  // A member of an element that is in place, or the element of a list.
  void add(Pointers part) {
    if (part.any()) parts_.push_back(std::move(part));
  }

  bool any() const { return kind_ != Kind::in_place || !parts_.empty(); }

  // The first pointer to device memory, or null.
  const void* to_device(const void* holder, size_t holders = 1) const {
    const auto* first = static_cast<const std::byte*>(holder) + offset_;
    for (size_t i = 0; any() && i < holders * count_; ++i) {
      if (const void* found = from_element(first + i * size_)) return found;
    }
    return nullptr;
  }

 private:
  // The layout of both hvl_t and nc_vlen_t.
  struct List {
    size_t length;
    const void* data;
  };

  const void* from_element(const std::byte* element) const {
    List inside{1, element};
    if (kind_ == Kind::string) std::memcpy(&inside.data, element, sizeof inside.data);
    if (kind_ == Kind::list) std::memcpy(&inside, element, sizeof inside);
    if (inside.length == 0 || inside.data == nullptr) return nullptr;
    if (kind_ != Kind::in_place && on_device(inside.data)) return inside.data;
    for (const Pointers& part : parts_) {
      if (const void* found = part.to_device(inside.data, inside.length)) return found;
    }
    return nullptr;
  }

  Kind kind_;
  size_t size_;
  size_t offset_;
  size_t count_;
  std::vector<Pointers> parts_;
};

}  // namespace gpuio::wrapper
