// Turns boxes and lists of pieces into launches of the kernel.
#pragma once

#include "kernel/indexing.hpp"
#include "support/box.hpp"

namespace gpuio::kernel {

// The largest box of one launch, whose threads are counted in 32 bits.
constexpr Bytes kLargestBox = kGiB;

Work work_for(Direction direction, Bases bases, const Box& box);

// Writes a list of pieces into tables, one launch's worth at a time. Every row has as many
// threads as the mean piece needs, and a longer piece takes several rows.
class Tabulator {
 public:
  // The pieces must outlive it.
  Tabulator(Direction direction, Bases bases, const Piece* first, const Piece* last);

  bool done() const { return next_ == last_; }

  // Fills at most `capacity` entries, which is less than 2^24.
  Work next(Entry* table, Bytes capacity);

 private:
  Work work_{};
  Bases bases_;
  const Piece* next_;
  const Piece* last_;
  Bytes inside_ = 0;  // The bytes of `next_` that are in a table already.
};

}  // namespace gpuio::kernel
