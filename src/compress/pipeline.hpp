// The filters that a dataset's chunks pass through.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gpuio::compress {

struct Filter {
  // HDF5's numbers.
  enum Kind { deflate = 1, shuffle = 2, fletcher32 = 3, zstd = 32015 };

  bool compresses() const { return kind == deflate || kind == zstd; }

  Kind kind;
  int parameter;  // A compressor's level, or the size of the elements that are shuffled.
};

class Pipeline {
 public:
  // Appends a filter. Returns false if gpuio cannot run it there: it takes one of each kind and one
  // compressor, and shuffles only before that.
  bool add(int kind, const unsigned* values, size_t count) {
    const Filter filter{static_cast<Filter::Kind>(kind),
                        count > 0 ? static_cast<int>(values[0]) : 0};
    const bool known = kind == Filter::fletcher32 || (kind == Filter::zstd && count <= 1) ||
                       (kind == Filter::shuffle && count == 1 && filter.parameter > 0) ||
                       (kind == Filter::deflate && count == 1 && values[0] <= 9);
    if (!known || find(filter.kind) != nullptr) return false;
    if (compressor() != nullptr && kind != Filter::fletcher32) return false;
    filters_.at(count_++) = filter;
    return true;
  }

  // In the order of a write.
  const Filter* begin() const { return filters_.data(); }
  const Filter* end() const { return begin() + count_; }

  const Filter* find(Filter::Kind kind) const {
    for (const Filter& filter : *this) {
      if (filter.kind == kind) return &filter;
    }
    return nullptr;
  }

  const Filter* compressor() const {
    const Filter* deflate = find(Filter::deflate);
    return deflate != nullptr ? deflate : find(Filter::zstd);
  }

 private:
  std::array<Filter, 3> filters_{};
  size_t count_ = 0;
};

// The most that a chunk may take in the file. Deflate's fixed codes have nine bits for a byte.
constexpr size_t stored_bound(size_t chunk_bytes) { return chunk_bytes + chunk_bytes / 7 + 128; }

// A chunk as the file has it.
struct Stored {
  size_t size = 0;       // Zero if it has never been written.
  uint32_t skipped = 0;  // A bit for each filter that it has not passed through.
};

}  // namespace gpuio::compress
