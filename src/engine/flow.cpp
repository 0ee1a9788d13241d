#include "engine/flow.hpp"

#include <algorithm>

namespace gpuio {

Flow::Flow(Direction direction, Stage& source, Stage& store, int slots, Cut cut)
    : writes_(direction == Direction::write),
      first_(writes_ ? source : store),
      second_(writes_ ? store : source),
      count_(std::clamp(slots, 1, Slot::kMost)),
      cut_(std::move(cut)) {}

bool Flow::cut_next() {
  if (cut_waits_) return true;
  if (exhausted_ || started_ - retired_ == count_) return false;
  Slot& slot = at(started_) = {static_cast<int>(started_ % count_), {}, nullptr, 0};
  cut_waits_ = cut_(slot);
  exhausted_ = !cut_waits_;
  slot.moved = slot.range.size();
  return cut_waits_;
}

bool Flow::pass_on() {
  if (passed_ == started_) return false;
  pass_waits_ = pass_waits_ || first_.done(at(passed_));
  if (!pass_waits_ || !second_.start(at(passed_))) return false;
  pass_waits_ = false;
  ++passed_;
  return true;
}

// After each chunk of a synchronous stage the other gets its turn. It then works meanwhile, and on
// bytes that are still in the CPU's cache.
bool Flow::advance() {
  const Bytes before = started_ + passed_ + retired_;
  while (retired_ < passed_ && second_.done(at(retired_))) ++retired_;
  while (cut_next() && first_.start(at(started_))) {
    cut_waits_ = false;
    ++started_;
    if (first_.synchronous()) break;
  }
  while (pass_on() && !second_.synchronous()) continue;
  return started_ + passed_ + retired_ != before;
}

void Flow::advance_or_wait() {
  if (advance() || finished()) return;
  // A copy ends sooner than a file request, so it is the better one to wait for.
  const bool in_first = passed_ < started_ && !pass_waits_;
  if (in_first && (writes_ || retired_ == passed_)) {
    first_.wait(at(passed_));
  } else if (retired_ < passed_) {
    second_.wait(at(retired_));
  } else {
    std::this_thread::yield();
  }
}

void Flow::run() {
  while (!finished()) advance_or_wait();
}

}  // namespace gpuio
