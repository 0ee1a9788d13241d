#include "source/self_check.hpp"

#include <cstring>
#include <random>
#include <vector>

#include "kernel/work.hpp"

namespace gpuio::kernel {
namespace {

// The memory holds the scattered side, the packed side and the table.
constexpr Bytes kPacked = 16 * kKiB;
constexpr Bytes kTable = 24 * kKiB;
constexpr Bytes kEntries = (kSelfCheckBytes - kTable) / sizeof(Entry);

// Both cases take more than one block of threads, and leave gaps on both sides.
Box box_case(Bytes unit) {
  return {kPacked / 2 + unit,
          kPacked + unit,
          3 * unit,
          {23, 5 * unit, 4 * unit},
          {5, -131 * unit, 97 * unit}};
}

std::vector<Piece> list_case(Bytes unit) {
  constexpr Bytes kPieces = 101;
  std::vector<Piece> pieces;
  for (Bytes i = 0; i < kPieces; ++i) {
    pieces.push_back({(i * 37 % kPieces) * 11 * unit, kPacked + (i * 3 + 50) % kPieces * 9 * unit,
                      (1 + i % 7) * unit});
  }
  return pieces;
}

class Trial {
 public:
  Trial(std::byte* memory, Address mapped, FunctionRef<void(const Work&)> run)
      : memory_(memory), mapped_(mapped), run_(run), noise_(kTable) {
    std::minstd_rand random;
    for (std::byte& byte : noise_) byte = static_cast<std::byte>(random() >> 8);
  }

  bool moves_box(Direction direction, Bytes unit) const {
    const Box box = box_case(unit);
    std::vector<Piece> pieces;
    box.for_each_row([&](Bytes at, Bytes packed) { pieces.push_back({at, packed, box.width}); });
    return moves(direction, pieces, work_for(direction, {mapped_, mapped_}, box));
  }

  bool moves_list(Direction direction, Bytes unit) const {
    const std::vector<Piece> pieces = list_case(unit);
    Work work =
        Tabulator(direction, {mapped_, mapped_}, pieces.data(), pieces.data() + pieces.size())
            .next(reinterpret_cast<Entry*>(memory_ + kTable), kEntries);
    work.table = static_cast<long long>((mapped_ + kTable).bits());
    return moves(direction, pieces, work);
  }

 private:
  bool moves(Direction direction, const std::vector<Piece>& pieces, const Work& work) const {
    std::vector<std::byte> expected = noise_;
    for (const Piece& piece : pieces) {
      const Bytes to = direction == Direction::write ? piece.packed : piece.at;
      const Bytes from = direction == Direction::write ? piece.at : piece.packed;
      std::memcpy(&expected[to], &noise_[from], piece.width);
    }
    std::memcpy(memory_, noise_.data(), noise_.size());
    run_(work);
    return std::memcmp(memory_, expected.data(), expected.size()) == 0;
  }

  std::byte* memory_;
  Address mapped_;
  FunctionRef<void(const Work&)> run_;
  std::vector<std::byte> noise_;
};

}  // namespace

bool matches_cpu(std::byte* memory, Address mapped, FunctionRef<void(const Work&)> run) {
  const Trial trial(memory, mapped, run);
  for (const Direction direction : {Direction::write, Direction::read}) {
    for (const Bytes unit : {1, 2, 4, 8}) {
      if (!trial.moves_box(direction, unit) || !trial.moves_list(direction, unit)) return false;
    }
  }
  return true;
}

}  // namespace gpuio::kernel
