// Which bytes each thread of the gather and scatter kernel moves. Both the kernel and the CPU
// compile this, so it includes nothing. After a change, run scripts/make-ptx.
#pragma once

#ifdef __CUDA_ARCH__
#define GPUIO_ON_BOTH __attribute__((host, device, always_inline)) inline
#else
#define GPUIO_ON_BOTH inline
#endif

namespace gpuio::kernel {

// A row of an irregular list. The kernel reads it across the bus, in one load.
struct alignas(16) Entry {
  static constexpr int kWidthBits = 16;

  long long at;
  long long offset_and_width;  // From `Work::packed`, above the width in bytes.
};

// One launch. Each row has `lanes` threads, and each thread moves at most one unit.
struct Work {
  long long packed;
  long long table;  // The address of one Entry per row, or 0 if the rows form a box.

  long long at;
  long long row_step;
  long long row_packed_step;
  long long slice_step;
  long long slice_packed_step;
  unsigned rows;  // Per slice.

  unsigned threads;
  unsigned lanes;
  unsigned unit;     // 1, 2, 4 or 8 bytes. It divides every address, step and width.
  unsigned scatter;  // 1 to copy from the packed side, 0 to copy to it.
};

struct Move {
  bool idle;
  long long at;
  long long packed;
};

// Neighbouring threads get neighbouring packed bytes, so that a warp crosses the bus once.
// `entry_at` loads the Entry at an address.
template <class Load>
GPUIO_ON_BOTH Move move_of(const Work& work, unsigned thread, Load entry_at) {
  if (thread >= work.threads) return {true, 0, 0};
  const unsigned row = thread / work.lanes;
  const long long inside = static_cast<long long>(thread - row * work.lanes) * work.unit;
  if (work.table != 0) {
    const Entry entry = entry_at(work.table + row * static_cast<long long>(sizeof(Entry)));
    const long long width = entry.offset_and_width & ((1 << Entry::kWidthBits) - 1);
    const long long offset = entry.offset_and_width >> Entry::kWidthBits;
    return {inside >= width, entry.at + inside, work.packed + offset + inside};
  }
  const unsigned slice = row / work.rows;
  const unsigned down = row - slice * work.rows;
  return {false, work.at + slice * work.slice_step + down * work.row_step + inside,
          work.packed + slice * work.slice_packed_step + down * work.row_packed_step + inside};
}

}  // namespace gpuio::kernel
