#pragma once

#include <array>
#include <functional>

#include "support/stage.hpp"

namespace gpuio {

// The one ring that moves chunks: from a source to a store for a write, and back for a read. While
// one slot is in the store, the others are in the source. It owns no memory and never blocks,
// except in `run` and in a synchronous stage.
class Flow {
 public:
  // Gives the slot its range and data, or returns false after the last chunk. The slot's last
  // chunk has left both stages.
  using Cut = std::function<bool(Slot&)>;

  Flow(Direction direction, Stage& source, Stage& store, int slots, Cut cut);

  // Does what needs no waiting, and returns whether there was any. Throws what a stage throws.
  bool advance();
  bool finished() const { return exhausted_ && retired_ == started_; }

  // Advances, or else waits until that is worth trying again.
  void advance_or_wait();
  // Advances until it is finished.
  void run();

 private:
  Slot& at(Bytes turn) { return slots_[turn % count_]; }
  bool cut_next();
  bool pass_on();

  bool writes_;
  Stage& first_;
  Stage& second_;
  int count_;
  Cut cut_;
  std::array<Slot, Slot::kMost> slots_;

  // Chunks that have entered the first stage, entered the second, and left it.
  Bytes started_ = 0;
  Bytes passed_ = 0;
  Bytes retired_ = 0;
  bool cut_waits_ = false;   // The next chunk is cut, but the first stage has not taken it.
  bool pass_waits_ = false;  // The oldest has left the first stage, but not entered the second.
  bool exhausted_ = false;
};

}  // namespace gpuio
