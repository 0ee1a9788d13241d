#pragma once

#include <atomic>
#include <cstddef>

#include "frontend/common/elements.hpp"
#include "frontend/hdf5/id.hpp"

namespace gpuio::hdf5 {

// The bytes of one element. Throws for a type whose elements hold pointers.
size_t element_size(const Library& h5, hid_t type);

// A type of integers or floats. Equal types share one, which lasts until H5close.
struct Number {
  // Null for any other type.
  static const Number* of(const Library& h5, hid_t type);

  hid_t id;
  size_t size;
  bool native_float;
  hid_t swapped;  // The same in the other byte order, or negative.
  const Number* next;
  mutable std::atomic<hid_t> last_asked;
};

// Either may be null.
wrapper::Conversion conversion_between(const Library& h5, const Number* in_memory,
                                       const Number* stored);

}  // namespace gpuio::hdf5
