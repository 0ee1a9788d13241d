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
    const Elements* elements;
    Index count;
    Index offset;  // In the window.
    // Where the library finds it or puts it, and whether in the file's type.
    std::byte* data = nullptr;
    bool converted = false;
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

// A collective call takes one vote in `needed`, and two more in `run`. If a rank fails in either,
// all throw.
class Rounds {
 public:
  struct Options {
    gpuio_direction direction;
    bool collective;
    bool batch;  // The call takes many datasets or variables.
    int failed;  // The status of a failed copy.
  };

  Rounds(const LibraryFile& file, const Options& options) : file_(file), options_(options) {}
  Rounds(const Rounds&) = delete;
  Rounds& operator=(const Rounds&) = delete;

  // Whether the call is staged: `here` says whether this rank needs that.
  bool needed(FunctionRef<bool()> here) const;

  // Makes the library's call, and returns its failure. It throws only if it has made no call.
  using Call = FunctionRef<std::optional<Failure>(const Round&)>;

  // Plans by `plan`, and then runs at least one round, and equally many on all ranks. None runs if
  // any plan has failed.
  void run(FunctionRef<void()> plan, Call call);

  // The rest is for the plan.

  // How many elements a piece should have at most.
  Index most(const Elements& elements, bool chunked = false);
  void limit_windows(Index bytes) { room_ = bytes; }

  // Adds an access's next piece: these boxes of the memory's packed bytes, or one run of its
  // elements. It shares a window with pieces of other accesses while they fit. The memory and the
  // elements outlive the run.
  void add(size_t owner, const Memory& memory, const Elements& elements,
           const std::vector<gpuio_box>& boxes);
  void add(size_t owner, const Memory& memory, const Elements& elements, Range run);

  // In the rounds, `flagged` says whether any rank has called `flag`.
  void flag() { flagged_ = true; }
  bool flagged() const { return flagged_; }

 private:
  void add_piece(size_t owner, const Elements& elements, Index size);
  void add_bytes(const gpuio_buffer* buffer, const gpuio_box& box);
  std::optional<Failure> call_on(size_t window, std::byte* data, Call call);
  Votes agree(Votes own, const std::optional<Failure>& failure) const;

  const LibraryFile& file_;
  Options options_;
  Index room_ = 0;
  bool preload_ = false;
  bool flagged_ = false;
  std::vector<gpuio_part> parts_;
  std::vector<Round::Piece> pieces_;
  std::vector<int64_t> ends_;  // Of each window, in the bytes of all.
  size_t next_piece_ = 0;
  // Fills the gaps that keep pieces aligned.
  std::array<std::byte, 8> padding_{};
  std::optional<Memory> gap_;
};

}  // namespace gpuio::wrapper
