// The kernel against plain loops: the CPU's build of it, or with TEST_SPIRV set, the SPIR-V.
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "fakes/drivers/engine/cpu_kernel.h"
#include "memory/self_check.hpp"
#include "mpi/model/dice.h"
#include "unit/kernel/executor.hpp"
#include "unit/kernel/oracle.hpp"

namespace gpuio::kernel {
namespace {

using suite::Dice;
using Data = std::vector<std::byte>;

constexpr int kSeeds = 300;

class OnCpu final : public Executor {
 public:
  std::byte* memory() override { return reinterpret_cast<std::byte*>(memory_.data()); }

  void run(const Launch& launch) override {
    softgpu::run_on_cpu({launch.at.bits(), launch.packed.bits(), launch.table.bits()}, &launch.work,
                        launch.groups() * std::size_t{kThreadsPerGroup}, *this);
  }

  static void load(std::uintptr_t from, void* to, std::size_t size) {
    std::memcpy(to, aligned(from, size), size);
  }
  static void store(std::uintptr_t to, const void* from, std::size_t size) {
    std::memcpy(aligned(to, size), from, size);
  }

 private:
  static std::byte* aligned(std::uintptr_t address, std::size_t size) {
    if (address % size != 0) throw std::logic_error("a misaligned access");
    return pointer_to(Address(address));
  }

  std::vector<Entry> memory_ = std::vector<Entry>(kMemory / sizeof(Entry));
};

std::unique_ptr<Executor> executor;

// The scattered side, the packed side and a table, all full of noise.
class Arena {
 public:
  static constexpr Bytes kSide = 128 * kKiB;

  Arena(Direction direction, Conversion conversion)
      : direction_(direction), conversion_(conversion) {
    static const Data noise = [] {
      std::minstd_rand random;
      Data data(2 * kSide);
      for (std::byte& byte : data) byte = static_cast<std::byte>(random() >> 8);
      return data;
    }();
    expected_ = noise;
    std::copy(noise.begin(), noise.end(), executor->memory());
  }

  static Bases bases() {
    return {address_of(executor->memory()), address_of(executor->memory() + kSide)};
  }
  static Entry* table() { return reinterpret_cast<Entry*>(executor->memory() + 2 * kSide); }

  void expect(const Piece& piece) {
    const Bytes packed = (conversion_.change & kNarrowed) != 0 ? piece.packed / 2 : piece.packed;
    move_by_hand(direction_, conversion_, &expected_.at(piece.at), &expected_.at(kSide + packed),
                 piece.width);
  }

  bool as_expected() const {
    return std::memcmp(expected_.data(), executor->memory(), expected_.size()) == 0;
  }

 private:
  Direction direction_;
  Conversion conversion_;
  Data expected_;
};

struct Case {
  explicit Case(int seed)
      : dice(seed),
        direction(dice.one_in(2) ? Direction::read : Direction::write),
        conversion(dice.pick<Conversion>({{},
                                          {},
                                          {},
                                          {},
                                          {kSwapped, 2},
                                          {kSwapped, 4},
                                          {kSwapped, 8},
                                          {kNarrowed, 8},
                                          {kNarrowed | kSwapped, 8}})),
        unit(conversion.change != kUnchanged ? conversion.width : 1 << dice.between(0, 3)) {}

  // Mostly a multiple of the unit, so that one odd number at a time must narrow the kernel's.
  Bytes length(int low, int high) {
    const bool odd = conversion.change == kUnchanged && dice.one_in(15);
    return unit * dice.between(low, high) + (odd ? dice.between(1, 7) : 0);
  }

  Dice dice;
  Direction direction;
  Conversion conversion;
  Bytes unit;
};

TEST(Indexing, ABoxMovesItsBytesAndNoOthers) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Case trial(seed);
    const auto sign = [&] { return trial.dice.one_in(3) ? -1 : 1; };
    Box box{Arena::kSide / 2 + trial.length(0, 9), trial.length(0, 9), trial.length(1, 5), {}, {}};
    box.rows = {trial.dice.between(2, 40), box.width + trial.length(0, 9),
                box.width + trial.length(0, 2)};
    box.slices = {trial.dice.between(1, 6),
                  sign() * (box.rows.count * box.rows.step + trial.length(0, 99)),
                  box.rows.count * box.rows.packed_step + trial.length(0, 9)};
    box.rows.step *= sign();
    if (trial.dice.one_in(3)) std::swap(box.rows, box.slices);

    Arena arena(trial.direction, trial.conversion);
    for (Bytes z = 0; z < box.slices.count; ++z) {
      for (Bytes y = 0; y < box.rows.count; ++y) {
        arena.expect({box.at + z * box.slices.step + y * box.rows.step,
                      box.packed + z * box.slices.packed_step + y * box.rows.packed_step,
                      box.width});
      }
    }
    executor->run(launch_for(trial.direction, Arena::bases(), box, trial.conversion));
    EXPECT_TRUE(arena.as_expected()) << "seed " << seed;
  }
}

TEST(Indexing, AListMovesItsBytesWhateverTheTableSize) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    Case trial(seed);
    std::vector<Piece> pieces(trial.dice.between(1, 30));
    for (Piece& piece : pieces) piece.width = trial.length(1, trial.dice.one_in(20) ? 700 : 6);
    for (const auto side : {&Piece::at, &Piece::packed}) {
      Bytes next = 0;
      for (Piece& piece : pieces) next = (piece.*side = next + trial.length(0, 20)) + piece.width;
      trial.dice.shuffle(pieces);
    }

    Arena arena(trial.direction, trial.conversion);
    for (const Piece& piece : pieces) arena.expect(piece);
    const Bytes capacity = trial.dice.between(1, 50);
    Tabulator tabulator(trial.direction, Arena::bases(), pieces.data(),
                        pieces.data() + pieces.size(), trial.conversion);
    while (!tabulator.done())
      executor->run(tabulator.next(Arena::table(), address_of(Arena::table()), capacity));
    EXPECT_TRUE(arena.as_expected()) << "seed " << seed;
  }
}

// Every exponent, with fractions at and beside a tie at every place where a float may end.
TEST(Indexing, ConvertsAsACastDoes) {
  for (const Direction direction : {Direction::write, Direction::read}) {
    const bool doubles = direction == Direction::write;
    const int digits = doubles ? 52 : 23;
    const std::uint64_t all = (std::uint64_t{1} << digits) - 1;
    const Bytes size = doubles ? 8 : 4;
    Data numbers;
    for (std::uint64_t above = 0; above < (doubles ? 4096 : 512); ++above) {
      const bool in_range = !doubles || (above % 2048 > 860 && above % 2048 < 1160);
      for (int place = 0; place <= digits; place += in_range ? 1 : 13) {
        const std::uint64_t tie = std::uint64_t{1} << place;
        for (const std::uint64_t fraction : {tie, tie - 1, tie + 1, 3 * tie, 0 - tie}) {
          const std::uint64_t bits = above << digits | (fraction & all);
          const auto* bytes = reinterpret_cast<const std::byte*>(&bits);
          numbers.insert(numbers.end(), bytes, bytes + size);
        }
      }
    }
    const Bytes width = static_cast<Bytes>(numbers.size()) / size * 8;
    std::byte* at = executor->memory();
    std::byte* packed = at + width;
    std::copy(numbers.begin(), numbers.end(), doubles ? at : packed);
    Data expected(at, packed + width / 2);
    move_by_hand(direction, {kNarrowed, 8}, expected.data(), &expected[width], width);
    executor->run(launch_for(direction, {address_of(at), address_of(packed)}, {0, 0, width, {}, {}},
                             {kNarrowed, 8}));
    const auto first_wrong = std::mismatch(expected.begin(), expected.end(), at).first;
    EXPECT_EQ(first_wrong - expected.begin(), width + width / 2);
  }
}

TEST(Indexing, AFieldOfDoublesTakesOneThreadEach) {
  const Work work = launch_for(Direction::read, {}, {16, 0, 8, {1000, 56, 8}, {}}).work;
  EXPECT_EQ(work.threads, 1000U);
  EXPECT_EQ(work.unit, 8U);
}

TEST(Indexing, TheLargestBoxReachesItsLastByte) {
  const Work work = launch_for(Direction::read, {}, {0, 0, 1, {kLargestBox, 9, 1}, {}}).work;
  struct NoTable {
    static Entry entry(unsigned /*row*/) { return {}; }
  };
  const Move last = move_of(work, kLargestBox - 1, NoTable());
  EXPECT_FALSE(last.idle);
  EXPECT_EQ(last.at, 9 * (kLargestBox - 1));
  EXPECT_EQ(last.packed, kLargestBox - 1);
  EXPECT_TRUE(move_of(work, kLargestBox, NoTable()).idle);
}

// With a device that runs each launch as `distort` has changed it.
bool passes_self_check(const std::function<void(Work&)>& distort) {
  return matches_cpu(executor->memory(), address_of(executor->memory()), [&](Launch launch) {
    distort(launch.work);
    executor->run(launch);
  });
}

constexpr int kSelfCheckLaunches = 26;

TEST(SelfCheck, PassesASoundDevice) {
  int launches = 0;
  EXPECT_TRUE(passes_self_check([&](Work&) { ++launches; }));
  EXPECT_EQ(launches, kSelfCheckLaunches);
}

TEST(SelfCheck, FindsADefectInAnyOneCase) {
  for (int spoilt = 0; spoilt < kSelfCheckLaunches; ++spoilt) {
    int launch = 0;
    EXPECT_FALSE(passes_self_check([&](Work& work) {
      if (launch++ == spoilt) work.threads = std::min(work.threads, 256U);
    })) << "only the first block runs in launch "
        << spoilt;
  }
}

TEST(SelfCheck, FindsAWrittenGap) {
  EXPECT_FALSE(passes_self_check([](Work& work) {
    if (work.rows != 0 && work.scatter != 0) work.threads += work.lanes;
  }));
}

}  // namespace
}  // namespace gpuio::kernel

int main(int argc, char** argv) {
  namespace kernel = gpuio::kernel;
  testing::InitGoogleTest(&argc, argv);
  std::string why_not;
  kernel::executor = std::getenv("TEST_SPIRV") != nullptr ? kernel::spirv_executor(why_not)
                                                          : std::make_unique<kernel::OnCpu>();
  if (kernel::executor) return RUN_ALL_TESTS();
  std::printf("skipped: %s\n", why_not.c_str());
  return 77;
}
