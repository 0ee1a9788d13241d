#pragma once

#include "support/bytes.hpp"

namespace gpuio {

// Where packed bytes go. Offsets count the bytes of the view, and are whole etypes.
class Storage {
 public:
  virtual ~Storage() = default;

  // Returns the bytes moved: all of them, except for a read that meets the end of the file.
  virtual Bytes transfer(Direction direction, Bytes offset, std::byte* data, Bytes size) = 0;
};

}  // namespace gpuio
