// The kernel's indexing and self-check, with the CPU as the device.
#include <gtest/gtest.h>

#include <cstring>
#include <functional>

#include "kernel/work.hpp"
#include "mpi/model/dice.h"
#include "source/self_check.hpp"

namespace gpuio::kernel {
namespace {

using suite::Dice;

// For each byte moved: its place in the buffer, and in the packed data.
using Pairs = std::vector<std::pair<Bytes, Bytes>>;

constexpr int kSeeds = 300;
constexpr Bytes kBuffer = Bytes{0x7f12} << 32;
constexpr Bytes kHost = Bytes{0x5634} << 32;

// Whole blocks of threads, as in a launch.
template <class Visit>
void for_each_move(const Work& work, Visit visit) {
  for (unsigned thread = 0; thread < round_up(work.threads, 256); ++thread) {
    const Move move =
        move_of(work, thread, [](Bytes address) { return *reinterpret_cast<Entry*>(address); });
    if (!move.idle) visit(move);
  }
}

void add_bytes(Pairs& pairs, Bytes at, Bytes packed, Bytes width) {
  for (Bytes i = 0; i < width; ++i) pairs.emplace_back(at + i, packed + i);
}

void add_moves(Pairs& pairs, const Work& work) {
  Bytes misaligned = 0;
  for_each_move(work, [&](const Move& move) {
    misaligned += (move.at | move.packed) % work.unit;
    add_bytes(pairs, move.at, move.packed, work.unit);
  });
  EXPECT_EQ(misaligned, 0);
}

bool same(Pairs a, Pairs b) {
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  return a == b;
}

// Mostly a multiple of `unit`, so that one odd number at a time must narrow the kernel's.
Bytes length(Dice& dice, Bytes unit, int low, int high) {
  const Bytes multiple = unit * dice.between(low, high);
  return dice.one_in(12) ? multiple + dice.between(1, 7) : multiple;
}

TEST(Indexing, ABoxMovesEachByteOnce) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Dice dice(seed);
    const Bytes unit = Bytes{1} << dice.between(0, 4);
    const Bytes far = dice.one_in(4) ? kGiB : 1;
    const Box box{
        kBuffer + length(dice, unit, 0, 9),
        kHost + length(dice, unit, 0, 9),
        length(dice, unit, 1, 5),
        {dice.between(2, 40), length(dice, unit, -20, 20) * far, length(dice, unit, 5, 99)},
        {dice.between(1, 6), length(dice, unit, -99, 99) * far, length(dice, unit, 5, 99) * far}};
    Pairs expected;
    for (Bytes z = 0; z < box.slices.count; ++z) {
      for (Bytes y = 0; y < box.rows.count; ++y) {
        add_bytes(expected, box.at + z * box.slices.step + y * box.rows.step,
                  box.packed + z * box.slices.packed_step + y * box.rows.packed_step, box.width);
      }
    }
    Pairs moved;
    add_moves(moved, work_for(Direction::write, {}, box));
    EXPECT_TRUE(same(moved, expected)) << "seed " << seed;
  }
}

TEST(Indexing, AListMovesEachByteOnceWhateverTheTableSize) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Dice dice(seed);
    const Bytes unit = Bytes{1} << dice.between(0, 3);
    const Bytes far = dice.one_in(4) ? kGiB : 1;
    std::vector<Piece> pieces(dice.between(1, 30));
    Pairs expected;
    for (Piece& piece : pieces) {
      piece = {kBuffer + unit * dice.between(-999, 999) * far,
               kHost + unit * dice.between(-999, 999) * far,
               unit * dice.between(1, dice.one_in(20) ? 700 : 6)};
      if (dice.one_in(50))
        ++(piece.*dice.pick<Bytes Piece::*>({&Piece::at, &Piece::packed, &Piece::width}));
      add_bytes(expected, piece.at, piece.packed, piece.width);
    }
    std::vector<Entry> table(dice.between(1, 50));
    Pairs moved;
    Tabulator tabulator(Direction::read, {}, pieces.data(), pieces.data() + pieces.size());
    while (!tabulator.done())
      add_moves(moved, tabulator.next(table.data(), static_cast<Bytes>(table.size())));
    EXPECT_TRUE(same(moved, expected)) << "seed " << seed;
  }
}

TEST(Indexing, AFieldOfDoublesTakesOneThreadEach) {
  const Work work = work_for(Direction::read, {}, {kBuffer + 16, kHost, 8, {1000, 56, 8}, {}});
  EXPECT_EQ(work.threads, 1000U);
  EXPECT_EQ(work.unit, 8U);
}

TEST(Indexing, TheLargestBoxReachesItsLastByte) {
  const Work work = work_for(Direction::read, {}, {kBuffer, kHost, 1, {kLargestBox, 9, 1}, {}});
  const auto no_table = [](Bytes) { return Entry{}; };
  const Move last = move_of(work, kLargestBox - 1, no_table);
  EXPECT_FALSE(last.idle);
  EXPECT_EQ(last.at, kBuffer + 9 * (kLargestBox - 1));
  EXPECT_EQ(last.packed, kHost + kLargestBox - 1);
  EXPECT_TRUE(move_of(work, kLargestBox, no_table).idle);
}

// With a device that runs each launch as `distort` has changed it.
bool passes_self_check(const std::function<void(Work&)>& distort) {
  std::vector<Entry> memory(kSelfCheckBytes / sizeof(Entry));
  auto* data = reinterpret_cast<std::byte*>(memory.data());
  return matches_cpu(data, address_of(data), [&](Work work) {
    distort(work);
    for_each_move(work, [&](Move move) {
      if (work.scatter == 0) std::swap(move.at, move.packed);
      std::memcpy(pointer_to(Address(move.at)), pointer_to(Address(move.packed)), work.unit);
    });
  });
}

TEST(SelfCheck, PassesASoundDevice) {
  int launches = 0;
  EXPECT_TRUE(passes_self_check([&](Work&) { ++launches; }));
  EXPECT_EQ(launches, 16);
}

TEST(SelfCheck, FindsADefectInAnyOneCase) {
  for (int spoilt = 0; spoilt < 16; ++spoilt) {
    int launch = 0;
    EXPECT_FALSE(passes_self_check([&](Work& work) {
      if (launch++ == spoilt) work.threads = std::min(work.threads, 256U);
    })) << "only the first block runs in launch "
        << spoilt;
  }
}

TEST(SelfCheck, FindsAWrittenGap) {
  EXPECT_FALSE(passes_self_check([](Work& work) {
    if (work.table == 0 && work.scatter != 0) work.threads += work.lanes;
  }));
}

}  // namespace
}  // namespace gpuio::kernel

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
