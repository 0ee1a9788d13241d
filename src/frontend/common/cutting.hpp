// Cuts a regular selection of an array into parts that each fit in a window of host memory.
#pragma once

#include <vector>

#include "api/staging.h"

namespace gpuio::wrapper {

using Index = uint64_t;
using Shape = std::vector<Index>;

struct Range {
  Index begin;
  Index size;
};

// These two throw if the result does not fit in 63 bits.
int64_t times(int64_t a, Index b);
Index product(const Shape& shape, size_t from = 0);

// What a selection takes of one dimension: `count` blocks, `stride` apart.
struct Hyperslab1D {
  Index start;
  Index stride;
  Index count;
  Index block = 1;

  Index size() const { return count * block; }
  Index coordinate(Index index) const { return start + index / block * stride + index % block; }
  // How many of these indices lie before an edge between two chunks: the one that is `further`
  // edges after the middle one. Zero if there is no such edge.
  Index chunk_edge(Range indices, Index chunk, Index further = 0) const;
};

constexpr Index kUncut = ~Index{0};

struct Cutting {
  Index most;        // Elements in a part, or kUncut.
  Shape chunk = {};  // Parts end where the file's chunks do. Empty if there are none.
  // These two may leave a part larger than `most`.
  bool whole_chunks = false;  // No chunk is in two parts.
  bool keep_parity = false;   // An element has an even place in its part if it has in the whole.
};

// A box of the selection. It counts selected coordinates, not those of the array.
struct Part {
  Shape begin;
  Shape shape;

  Index elements() const { return product(shape); }
};

// None if nothing is selected.
std::vector<Part> cut(const std::vector<Hyperslab1D>& axes, const Cutting& cutting);

// Whether one of HDF5's filters is known to give back the bytes that it was given.
bool is_lossless(unsigned filter);

// Nested loops over bytes, from the innermost outwards.
class Loops {
 public:
  explicit Loops(Index element_size) : loops_{{static_cast<int64_t>(element_size), 1}} {}
  void enclose(Index count, int64_t step);
  std::vector<gpuio_box> boxes(int64_t offset) const;

 private:
  struct Loop {
    int64_t count;
    int64_t step;
  };
  std::vector<Loop> loops_;
};

// The bytes from one index to the next, in each dimension of a packed selection.
std::vector<int64_t> packed_steps(const std::vector<Hyperslab1D>& axes, Index element_size);

// The bytes of a part, in an array with these steps.
std::vector<gpuio_box> boxes_of(const Part& part, const std::vector<int64_t>& steps,
                                Index element_size);

inline gpuio_box run(Index offset, Index size) {
  return {static_cast<int64_t>(offset), static_cast<int64_t>(size), 1, 0, 1, 0};
}

}  // namespace gpuio::wrapper
