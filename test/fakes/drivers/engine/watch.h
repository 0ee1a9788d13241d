#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/transfer.h"

namespace softgpu {

// Which bytes of one range have been written.
class Watch {
 public:
  void start(Address begin, size_t size) {
    begin_ = begin;
    written_ = std::vector<bool>(size);
  }

  void note(const Transfer& transfer) {
    if (written_.empty()) return;
    for (size_t z = 0; z < transfer.shape.depth; ++z) {
      for (size_t y = 0; y < transfer.shape.height; ++y) {
        const auto [first, last] = clip(transfer.to.place().row(y, z), transfer.shape.width);
        std::fill(first, last, true);
      }
    }
  }

  size_t written(Address address, size_t size) {
    const auto [first, last] = clip(address, size);
    return static_cast<size_t>(std::count(first, last, true));
  }

 private:
  using Iterator = std::vector<bool>::iterator;

  std::pair<Iterator, Iterator> clip(Address address, size_t size) {
    const auto at = [&](Address bound) {
      const size_t offset = std::clamp(bound, begin_, begin_ + written_.size()) - begin_;
      return written_.begin() + static_cast<ptrdiff_t>(offset);
    };
    return {at(address), at(address + size)};
  }

  Address begin_ = 0;
  std::vector<bool> written_;
};

}  // namespace softgpu
