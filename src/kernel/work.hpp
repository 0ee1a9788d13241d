// Turns boxes and lists of pieces into launches of the kernel.
#pragma once

#include "kernel/indexing.hpp"
#include "support/box.hpp"

namespace gpuio::kernel {

constexpr const char* kName = "gpuio_move";

// The largest box of one launch, whose threads are counted in 32 bits.
constexpr Bytes kLargestBox = kGiB;

// The kernel's arguments. Each address lies inside the memory that it stands for.
struct Launch {
  Address at;
  Address packed;
  Address table;  // Null for a box.
  Work work;

  unsigned groups() const {
    return static_cast<unsigned>(divide_up(work.threads, kThreadsPerGroup));
  }
};

// What is done to each number on its way to the packed side, and undone on the way back. Packed
// offsets always count the numbers at the size they have in the buffer.
struct Conversion {
  unsigned change = kUnchanged;
  unsigned width = 1;  // Of a number in the buffer. It must divide every address, step and width.

  Bytes converted(Bytes packed) const { return (change & kNarrowed) != 0 ? packed / 2 : packed; }
};

Launch launch_for(Direction direction, Bases bases, const Box& box, Conversion conversion = {});

// How a list of pieces is cut into the rows of a table. A row is as wide as the mean piece, and a
// longer piece takes several.
class RowShape {
 public:
  // `bits` has every offset and width ORed into it.
  RowShape(Bytes bits, Bytes size, Bytes pieces);

  Bytes widest() const { return widest_; }

  // The row that starts `inside` bytes into the piece.
  Entry row(const Piece& piece, Bytes inside) const;

  // The most rows that one launch can take.
  Bytes most_rows() const { return kLargestBox / widest_; }

  // Moves the bytes of these rows whose packed offsets are in `packed`. `bases.at` stands for the
  // offset `at`, and `bases.packed` for `packed.begin`.
  Launch launch(Direction direction, Bases bases, Bytes at, Range packed, Address table, Bytes rows,
                Conversion conversion) const;

 private:
  Bytes bits_;
  Bytes widest_;
};

// Writes a list of pieces into tables, one launch's worth at a time.
class Tabulator {
 public:
  // The pieces, of which there is at least one, must outlive it.
  Tabulator(Direction direction, Bases bases, const Piece* first, const Piece* last,
            Conversion conversion = {});

  bool done() const { return next_ == last_; }

  // Fills at most `capacity` entries of `table`, which the kernel knows by the address `mapped`.
  Launch next(Entry* table, Address mapped, Bytes capacity);

 private:
  Direction direction_;
  Bases bases_;
  Conversion conversion_;
  Range packed_{kNoLimit, -kNoLimit};
  RowShape shape_{0, 1, 1};
  const Piece* next_;
  const Piece* last_;
  Bytes inside_ = 0;  // The bytes of `next_` that are in a table already.
};

}  // namespace gpuio::kernel
