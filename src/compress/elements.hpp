// Moves a tile's elements between host memory and a chunk, and converts them as HDF5 does.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstring>

#include "compress/request.hpp"
#include "layout/convert.hpp"

namespace gpuio::compress {

class TileCopy {
 public:
  TileCopy(const Request& request, const Tile& tile, const Indices& steps_in_memory)
      : request_(request),
        shape_(tile.shape),
        in_memory_(steps_in_memory),
        in_chunk_(request.grid.steps_of(request.grid.chunk, request.width)),
        start_(request.grid.offset_of(tile.in_chunk, in_chunk_)),
        outer_(request.grid.rank) {
    while (outer_ > 0 && (shape_[outer_ - 1] == 1 ||
                          (in_memory_[outer_ - 1] == run_ * request.width_in_memory() &&
                           in_chunk_[outer_ - 1] == run_ * request.width))) {
      run_ *= shape_[--outer_];
    }
  }

  // In the request's direction. `memory` is the tile's first element.
  void run(std::byte* memory, std::byte* chunk) const { walk(0, memory, chunk + start_); }

 private:
  void walk(size_t d, std::byte* memory, std::byte* chunk) const {
    if (d == outer_) return request_.writes ? convert(memory, chunk) : convert(chunk, memory);
    for (uint64_t i = 0; i < shape_[d]; ++i)
      walk(d + 1, memory + i * in_memory_[d], chunk + i * in_chunk_[d]);
  }

  void convert(const std::byte* from, std::byte* to) const {
    const auto count = static_cast<Bytes>(run_);
    if (request_.change == Change::none) {
      std::memcpy(to, from, run_ * request_.width);
    } else if (request_.change == Change::swap) {
      swap_bytes(static_cast<Bytes>(request_.width), from, to, count);
    } else if (request_.writes) {
      narrow_like_hdf5(from, to);
    } else {
      widen_floats(from, to, count, ByteOrder::native);
    }
  }

  // A cast would round the doubles just above FLT_MAX down to it.
  void narrow_like_hdf5(const std::byte* from, std::byte* to) const {
    for (uint64_t i = 0; i < run_; ++i) {
      double value = 0;
      std::memcpy(&value, from + i * sizeof value, sizeof value);
      if (std::isgreater(std::fabs(value), FLT_MAX)) value = std::copysign(HUGE_VAL, value);
      const auto narrowed = static_cast<float>(value);
      std::memcpy(to + i * sizeof narrowed, &narrowed, sizeof narrowed);
    }
  }

  const Request& request_;
  const Indices& shape_;
  const Indices& in_memory_;
  Indices in_chunk_;
  uint64_t start_;
  size_t outer_;      // The dimensions that are not part of a run.
  uint64_t run_ = 1;  // Elements that follow each other on both sides.
};

}  // namespace gpuio::compress
