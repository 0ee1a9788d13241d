#pragma once

#include <cstddef>
#include <limits>
#include <stdexcept>
#include <string>

namespace gpuio::tools {

template <class To>
To narrow(std::size_t value) {
  if (value > static_cast<std::size_t>(std::numeric_limits<To>::max())) {
    throw std::range_error("the size " + std::to_string(value) + " is too large for one call");
  }
  return static_cast<To>(value);
}

}  // namespace gpuio::tools
