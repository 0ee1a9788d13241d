// One rank's read or write of compressed chunks, as a frontend gives it to the core.
#pragma once

#include "compress/grid.hpp"
#include "compress/pipeline.hpp"

namespace gpuio::compress {

// How an element in the file differs from one in memory.
enum class Change {
  none,
  swap,    // Its bytes are reversed.
  narrow,  // A double is stored as a float.
};

struct Request {
  bool writes = false;
  Pipeline pipeline;
  Grid grid;
  size_t width = 0;  // Of a stored element.
  Change change = Change::none;
  const std::byte* fill = nullptr;  // The stored element that a write gives to a chunk's rest.

  // The box's first element lies `offset` bytes into the buffer.
  const void* buffer = nullptr;
  bool on_device = false;
  uint64_t offset = 0;
  Indices steps{};

  size_t width_in_memory() const { return change == Change::narrow ? 2 * width : width; }
  size_t chunk_bytes() const { return grid.elements_of(grid.chunk) * width; }
};

// The file's chunks. It is used on the caller's thread, in the order of the tiles, and may throw.
class ChunkStore {
 public:
  virtual ~ChunkStore() = default;

  // `room` has stored_bound() bytes.
  virtual Stored fetch(const Tile& tile, std::byte* room) = 0;
  virtual void put(const Tile& tile, const std::byte* data, size_t size) = 0;
};

}  // namespace gpuio::compress
