// A box of a chunked dataset, cut where the chunks end. Everything counts elements.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace gpuio::compress {

constexpr size_t kMostDimensions = 32;
using Indices = std::array<uint64_t, kMostDimensions>;

// The part of the box that lies in one chunk.
struct Tile {
  Indices origin{};    // Of the chunk, in the dataset.
  Indices in_chunk{};  // Where the tile starts.
  Indices in_box{};
  Indices shape{};
  uint64_t elements = 1;
  bool replaces = true;  // It is all that the dataset has in that chunk.
};

struct Grid {
  size_t rank = 0;
  Indices extent{};
  Indices chunk{};
  Indices start{};
  Indices shape{};

  // The chunks that the box reaches in one dimension.
  uint64_t first(size_t d) const { return start[d] / chunk[d]; }
  uint64_t across(size_t d) const {
    return shape[d] == 0 ? 0 : (start[d] + shape[d] - 1) / chunk[d] - first(d) + 1;
  }

  uint64_t tiles() const {
    uint64_t count = 1;
    for (size_t d = 0; d < rank; ++d) count *= across(d);
    return count;
  }

  // They are numbered with the last dimension running fastest.
  Tile tile(uint64_t number) const {
    Tile tile;
    for (size_t d = rank; d-- > 0;) {
      const uint64_t chunks = std::max<uint64_t>(across(d), 1);
      tile.origin[d] = (first(d) + number % chunks) * chunk[d];
      number /= chunks;
      const uint64_t begin = std::max(start[d], tile.origin[d]);
      const uint64_t end = std::min(start[d] + shape[d], tile.origin[d] + chunk[d]);
      tile.in_chunk[d] = begin - tile.origin[d];
      tile.in_box[d] = begin - start[d];
      tile.shape[d] = end - begin;
      tile.elements *= tile.shape[d];
      if (tile.shape[d] != std::min(chunk[d], extent[d] - tile.origin[d])) tile.replaces = false;
    }
    return tile;
  }

  // The bytes from one index to the next, in an array that has no gaps.
  Indices steps_of(const Indices& array, size_t element_size) const {
    Indices steps{};
    uint64_t step = element_size;
    for (size_t d = rank; d-- > 0; step *= array[d]) steps[d] = step;
    return steps;
  }

  uint64_t offset_of(const Indices& place, const Indices& steps) const {
    uint64_t offset = 0;
    for (size_t d = 0; d < rank; ++d) offset += place[d] * steps[d];
    return offset;
  }

  uint64_t elements_of(const Indices& array) const {
    uint64_t count = 1;
    for (size_t d = 0; d < rank; ++d) count *= array[d];
    return count;
  }
};

}  // namespace gpuio::compress
