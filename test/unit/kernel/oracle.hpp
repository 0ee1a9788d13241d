// What a conversion must give, by casts and reversals of one number at a time.
#pragma once

#include <algorithm>
#include <cstring>

#include "kernel/work.hpp"

namespace gpuio::kernel {

template <class From, class To>
void cast_bytes(const std::byte* from, std::byte* to) {
  From before;
  std::memcpy(&before, from, sizeof before);
  const To after = static_cast<To>(before);
  std::memcpy(to, &after, sizeof after);
}

// `size` bytes of the buffer at `at`, to or from their converted form at `packed`.
inline void move_by_hand(Direction direction, Conversion conversion, std::byte* at,
                         std::byte* packed, Bytes size) {
  const bool narrow = (conversion.change & kNarrowed) != 0;
  const bool swap = (conversion.change & kSwapped) != 0;
  const Bytes stored = narrow ? 4 : conversion.width;
  for (; size > 0; size -= conversion.width, at += conversion.width, packed += stored) {
    std::byte number[8];
    if (direction == Direction::write) {
      narrow ? cast_bytes<double, float>(at, number)
             : static_cast<void>(std::copy_n(at, stored, number));
      swap ? std::reverse_copy(number, number + stored, packed)
           : std::copy_n(number, stored, packed);
    } else {
      swap ? std::reverse_copy(packed, packed + stored, number)
           : std::copy_n(packed, stored, number);
      narrow ? cast_bytes<float, double>(number, at)
             : static_cast<void>(std::copy_n(number, stored, at));
    }
  }
}

}  // namespace gpuio::kernel
