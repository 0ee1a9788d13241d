// One of the application's calls, as several calls of the library on windows of host memory. The
// core's ring copies the next window while the library works on this one.
#pragma once

#include <array>

#include "frontend/common/memory.hpp"

namespace gpuio::wrapper {

// What the library is to take in one of its calls.
struct Round {
  // The `index`th piece of the `owner`th access.
  struct Piece {
    size_t owner;
    size_t index;
    int64_t offset;  // In the window.
  };

  // Whether accesses that were not cut into pieces go in this round.
  bool first;
  // There are none in a round that a rank only joins, for the sake of its peers.
  const Piece* pieces = nullptr;
  size_t count = 0;
  std::byte* window = nullptr;
  size_t size = 0;  // Of the window.

  const Piece* begin() const { return pieces; }
  const Piece* end() const { return pieces + count; }
};

class Rounds {
 public:
  // A failed copy is reported with the status `failed`.
  Rounds(const LibraryFile& site, gpuio_direction direction, bool collective, int failed)
      : site_(site), direction_(direction), collective_(collective), failed_(failed) {}
  Rounds(const Rounds&) = delete;
  Rounds& operator=(const Rounds&) = delete;

  // Adds an access's next piece: these boxes of the memory's packed bytes, which outlives the run.
  // It shares a window with pieces of other accesses while they fit in `room` bytes.
  void add(size_t owner, const Memory& memory, const std::vector<gpuio_box>& boxes, Index room);

  // For a read that may leave some bytes alone: each window starts as a copy of the memory.
  void preload() { preload_ = true; }

  // Makes the library's call, and returns its failure. It throws only if it has made no call.
  using Call = FunctionRef<std::optional<Failure>(const Round&)>;

  // Plans by `plan`, which adds the pieces, and then runs at least one round. In a collective the
  // ranks run equally many, and if one fails, all throw. None runs if any plan has failed.
  void run(FunctionRef<void()> plan, Call call);

 private:
  void add_bytes(const gpuio_buffer* buffer, const gpuio_box& box);
  size_t stage(const Memory& all, Call call, std::optional<Failure>& failure);

  const LibraryFile& site_;
  gpuio_direction direction_;
  bool collective_;
  int failed_;
  bool preload_ = false;
  std::vector<gpuio_part> parts_;
  std::vector<Round::Piece> pieces_;
  std::vector<int64_t> ends_;   // Of each window, in the bytes of all.
  std::vector<size_t> firsts_;  // Each window's first piece.
  // Fills the gaps that keep pieces aligned.
  std::array<std::byte, 8> padding_{};
  std::optional<Memory> gap_;
};

// Passes all `size` bytes of the memory through windows, which `visit` empties or fills.
void in_windows(const LibraryFile& site, gpuio_direction direction, const Memory& memory,
                Index size, int failed, FunctionRef<void(Range, std::byte*)> visit);

}  // namespace gpuio::wrapper
