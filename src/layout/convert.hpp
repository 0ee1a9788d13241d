// Converting arrays of numbers on the CPU, with vector instructions. No alignment is needed.
#pragma once

#include "support/bytes.hpp"

namespace gpuio {

enum class ByteOrder { native, big_endian };

// Reverses the bytes of each word. `width` is 1, 2, 4 or 8. `to` may be at or before `from`.
void swap_bytes(Bytes width, const std::byte* from, std::byte* to, Bytes count);

// Stores doubles as the floats that a cast gives, in `order`. `to` may be at or before `from`.
void narrow_doubles(const std::byte* from, std::byte* to, Bytes count, ByteOrder order);

// The reverse. The two arrays may overlap if `to` ends no later than `from` does.
void widen_floats(const std::byte* from, std::byte* to, Bytes count, ByteOrder order);

}  // namespace gpuio
