// What each thread of the kernel does. The GPU compilers and the CPU's all compile this, so it
// includes nothing; `long` has 64 bits in all of them. After a change, run scripts/make-kernel.
#pragma once

#define GPUIO_THREAD_CODE __attribute__((always_inline)) inline

namespace gpuio::kernel {

enum : unsigned { kThreadsPerGroup = 256, kWidthBits = 16 };

// How each unit differs on the packed side: any sum of these.
enum Change : unsigned {
  kUnchanged = 0,
  kSwapped = 1,   // Its bytes are reversed.
  kNarrowed = 2,  // A double is a float there, so offsets on that side are halved.
};

// A row of an irregular list, which the kernel reads in one load.
struct alignas(16) Entry {
  long at;
  long packed_and_width;  // The packed offset, above kWidthBits of width in bytes.
};

// One launch. Each row has `lanes` threads, and each thread moves at most one unit. The kernel also
// takes three addresses: of the scattered side, of the packed side, and of the table.
struct Work {
  // Added to the offsets that a row gives.
  long at;
  long packed;

  // For a table: a unit is moved only if its packed offset then lies below this, and not below 0.
  long packed_end;

  // For a box.
  long row_step;
  long row_packed_step;
  long slice_step;
  long slice_packed_step;
  unsigned rows;  // Per slice. Zero if the rows are a table's.

  unsigned threads;
  unsigned lanes;
  unsigned unit;     // 1, 2, 4 or 8 bytes. It divides every address, step and width.
  unsigned scatter;  // 1 to copy from the packed side, 0 to copy to it.
  unsigned change;
};

struct Move {
  bool idle;
  long at;
  long packed;
};

// Neighbouring threads get neighbouring packed bytes, so that a warp crosses the bus once.
template <class Memory>
GPUIO_THREAD_CODE Move move_of(const Work& work, unsigned thread, const Memory& memory) {
  if (thread >= work.threads) return {true, 0, 0};
  const unsigned row = thread / work.lanes;
  const long inside = static_cast<long>(thread - row * work.lanes) * work.unit;
  if (work.rows == 0) {
    const Entry entry = memory.entry(row);
    const long width = entry.packed_and_width & ((1 << kWidthBits) - 1);
    const long packed = work.packed + (entry.packed_and_width >> kWidthBits) + inside;
    return {inside >= width || packed < 0 || packed >= work.packed_end, work.at + entry.at + inside,
            packed};
  }
  const unsigned slice = row / work.rows;
  const unsigned down = row - slice * work.rows;
  return {false, work.at + slice * work.slice_step + down * work.row_step + inside,
          work.packed + slice * work.slice_packed_step + down * work.row_packed_step + inside};
}

// The conversions use integers alone. GPUs' own instructions flush subnormals or drop a NaN's
// payload, where a cast on the CPU does neither, and some GPUs have no doubles.

// To the nearest float, and to the even one at a tie.
GPUIO_THREAD_CODE unsigned long narrowed(unsigned long bits) {
  const unsigned long sign = bits >> 63 << 31;
  const long exponent = static_cast<long>(bits >> 52 & 0x7ff) - (1023 - 127);
  const unsigned long fraction = bits & ((1UL << 52) - 1);
  if (exponent == 0x7ff - (1023 - 127) && fraction != 0) return sign | 0x7fc00000 | fraction >> 29;
  if (exponent >= 0xff) return sign | 0x7f800000;
  if (exponent < -24) return sign;
  // The leading one adds itself to the exponent, and so does a carry.
  const unsigned long digits = fraction | 1UL << 52;
  const long dropped = exponent > 0 ? 29 : 30 - exponent;
  const unsigned long above = exponent > 0 ? static_cast<unsigned long>(exponent - 1) << 23 : 0;
  const unsigned long below_half = (1UL << (dropped - 1)) - 1;
  return sign | (above + ((digits + below_half + (digits >> dropped & 1)) >> dropped));
}

GPUIO_THREAD_CODE unsigned long widened(unsigned long bits) {
  const unsigned long sign = bits >> 31 << 63;
  const unsigned long exponent = bits >> 23 & 0xff;
  const unsigned long fraction = bits & 0x7fffff;
  if (exponent == 0xff)
    return sign | 0x7ffUL << 52 | (fraction != 0 ? 1UL << 51 : 0) | fraction << 29;
  if (exponent != 0) return sign | (exponent + (1023 - 127)) << 52 | fraction << 29;
  if (fraction == 0) return sign;
  const unsigned long top = 31 - __builtin_clz(static_cast<unsigned>(fraction));
  return sign | (((top + (1023 - 149 - 1)) << 52) + (fraction << (52 - top)));
}

GPUIO_THREAD_CODE unsigned long swapped(unsigned long bits, unsigned size) {
  return __builtin_bswap64(bits) >> (64 - 8 * size);
}

// `memory` has entry(row), load(packed, offset, size) and store(packed, offset, size, bits), where
// `packed` says which side the offset is on.
template <class Memory>
GPUIO_THREAD_CODE void run_thread(const Work& work, unsigned thread, const Memory& memory) {
  const Move move = move_of(work, thread, memory);
  if (move.idle) return;
  const bool narrow = (work.change & kNarrowed) != 0;
  const bool swap = (work.change & kSwapped) != 0;
  const long packed = narrow ? move.packed >> 1 : move.packed;
  const unsigned packed_unit = narrow ? 4 : work.unit;
  if (work.scatter != 0) {
    unsigned long bits = memory.load(true, packed, packed_unit);
    if (swap) bits = swapped(bits, packed_unit);
    memory.store(false, move.at, work.unit, narrow ? widened(bits) : bits);
  } else {
    unsigned long bits = memory.load(false, move.at, work.unit);
    if (narrow) bits = narrowed(bits);
    memory.store(true, packed, packed_unit, swap ? swapped(bits, packed_unit) : bits);
  }
}

}  // namespace gpuio::kernel
