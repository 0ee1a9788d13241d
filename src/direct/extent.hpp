#pragma once

#include "pipeline/job.hpp"

namespace gpuio {

// A job that is one run of the file. Only its body, the whole blocks, goes round the page cache.
// The head and the tail share their blocks with other ranks' bytes, and the cache merges them.
struct Extent {
  Bytes origin = 0;  // In the file.
  Bytes size = 0;
  Bytes block = 0;

  // These count from the origin.
  Range head() const { return {0, body().begin}; }
  Range body() const {
    return {round_up(origin, block) - origin, round_down(origin + size, block) - origin};
  }
  Range tail() const { return {body().end, size}; }
};

// In the native representation.
inline Chunk chunk_of(Range range) { return {{range.begin, range.begin}, {range.end, range.end}}; }

}  // namespace gpuio
