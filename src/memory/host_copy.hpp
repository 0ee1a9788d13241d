// Packing and unpacking by the CPU.
#pragma once

#include <cstring>

#include "support/box.hpp"

namespace gpuio {

// Calls `body` with the width, as a constant if it is one that memcpy can inline.
template <class Body>
void with_width(Bytes width, Body&& body) {
  switch (width) {
    case 4:
      return body(std::integral_constant<std::size_t, 4>());
    case 8:
      return body(std::integral_constant<std::size_t, 8>());
    case 16:
      return body(std::integral_constant<std::size_t, 16>());
    case 32:
      return body(std::integral_constant<std::size_t, 32>());
    case 64:
      return body(std::integral_constant<std::size_t, 64>());
    default:
      return body(static_cast<std::size_t>(width));
  }
}

// Both sides of the box are in host memory. A write packs, and a read unpacks.
inline void copy_on_host(Direction direction, Bases bases, const Box& box) {
  with_width(box.width, [&](auto width) {
    if (direction == Direction::write) {
      box.for_each_row([&](Bytes at, Bytes packed) {
        std::memcpy(pointer_to(bases.packed + packed), pointer_to(bases.at + at), width);
      });
    } else {
      box.for_each_row([&](Bytes at, Bytes packed) {
        std::memcpy(pointer_to(bases.at + at), pointer_to(bases.packed + packed), width);
      });
    }
  });
}

}  // namespace gpuio
