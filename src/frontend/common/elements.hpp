// The elements of one access, and the conversions that gpuio does in a library's place.
#pragma once

#include <cstddef>

#include "frontend/common/cutting.hpp"

namespace gpuio::wrapper {

// In each, the result is the library's own, bit for bit.
enum class Conversion {
  none,
  swap,
  narrow,           // Doubles to floats. Those beyond FLT_MAX become infinite, as in HDF5.
  narrow_in_range,  // The same, but a value that is not a finite float leaves all to the library.
};

struct Elements {
  // Turns elements at `from` into the file's type at `to`, which is `from` or lies apart. If it
  // returns false, `from` still holds the memory's type, though doubles may have been rounded.
  bool encode(std::byte* from, std::byte* to, Index count) const;

  // The reverse. `from` lies apart, or ends where the elements at `to` do.
  void decode(const std::byte* from, std::byte* to, Index count) const;

  // Of an element that the library is given, after `encode` or before `decode`.
  Index encoded_width() const { return conversion == Conversion::none ? width : stored_width; }

  Index width = 0;  // In memory.
  Index stored_width = 0;
  Conversion conversion = Conversion::none;
  bool read_may_skip = false;  // The library may leave some bytes of the buffer alone.
};

}  // namespace gpuio::wrapper
