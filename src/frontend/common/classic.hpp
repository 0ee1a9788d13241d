// What the interfaces of netCDF and PnetCDF have in common.
#pragma once

#include <vector>

#include "frontend/common/memory.hpp"

namespace gpuio::wrapper {

// The start, count and stride of a vars call. Each has an entry even for a scalar, which the
// libraries ignore.
template <class Size, class Stride = Size>
struct Slab {
  // No start is the origin, and no count or stride is one.
  Slab(int dimensions, const Size* from, const Size* lengths, const Stride* steps)
      : start(copy(dimensions, from, 0)),
        count(copy(dimensions, lengths, 1)),
        stride(copy(dimensions, steps, 1)) {}

  std::vector<Hyperslab1D> axes() const {
    std::vector<Hyperslab1D> all;
    for (size_t d = 0; d < count.size(); ++d)
      all.push_back({Index(start[d]), Index(stride[d]), Index(count[d])});
    return all;
  }

  Part whole() const { return {Shape(count.size()), Shape(count.begin(), count.end())}; }

  Index elements() const {
    int64_t all = 1;
    for (const Size length : count) all = times(all, length);
    return all;
  }

  Slab part(const Part& part) const {
    Slab slab = *this;
    for (size_t d = 0; d < count.size(); ++d) {
      slab.start[d] += static_cast<Size>(part.begin[d] * stride[d]);
      slab.count[d] = static_cast<Size>(part.shape[d]);
    }
    return slab;
  }

  // The bytes that a varm call's imap picks, in the file's order.
  std::vector<gpuio_box> mapped(const Stride* imap, Index element_size) const {
    std::vector<int64_t> steps;
    for (size_t d = 0; d < count.size(); ++d)
      steps.push_back(count[d] > 1 ? times(imap[d], element_size) : 0);
    return boxes_of(whole(), steps, element_size);
  }

  std::vector<Size> start, count;
  std::vector<Stride> stride;

 private:
  template <class Number>
  static std::vector<Number> copy(int dimensions, const Number* given, int otherwise) {
    if (given != nullptr && dimensions > 0) return {given, given + dimensions};
    return std::vector<Number>(dimensions > 0 ? dimensions : 1, otherwise);
  }
};

}  // namespace gpuio::wrapper

// X(suffix, C type, netCDF type, MPI type, ...) for each type of number in the functions' names.
// clang-format off
#define GPUIO_NUMBERS(X, ...) \
  X(_schar,     signed char,        NC_BYTE,   MPI_SIGNED_CHAR,        __VA_ARGS__) \
  X(_uchar,     unsigned char,      NC_UBYTE,  MPI_UNSIGNED_CHAR,      __VA_ARGS__) \
  X(_short,     short,              NC_SHORT,  MPI_SHORT,              __VA_ARGS__) \
  X(_ushort,    unsigned short,     NC_USHORT, MPI_UNSIGNED_SHORT,     __VA_ARGS__) \
  X(_int,       int,                NC_INT,    MPI_INT,                __VA_ARGS__) \
  X(_uint,      unsigned,           NC_UINT,   MPI_UNSIGNED,           __VA_ARGS__) \
  X(_long,      long,               NC_INT64,  MPI_LONG,               __VA_ARGS__) \
  X(_float,     float,              NC_FLOAT,  MPI_FLOAT,              __VA_ARGS__) \
  X(_double,    double,             NC_DOUBLE, MPI_DOUBLE,             __VA_ARGS__) \
  X(_longlong,  long long,          NC_INT64,  MPI_LONG_LONG_INT,      __VA_ARGS__) \
  X(_ulonglong, unsigned long long, NC_UINT64, MPI_UNSIGNED_LONG_LONG, __VA_ARGS__)
// clang-format on
