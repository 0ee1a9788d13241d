#include "memory/self_check.hpp"

#include <array>
#include <cstring>
#include <random>
#include <vector>

#include "layout/convert.hpp"

namespace gpuio::kernel {
namespace {

// The memory holds the scattered side, the packed side and the table.
constexpr Bytes kPacked = 16 * kKiB;
constexpr Bytes kTable = 24 * kKiB;
constexpr Bytes kEntries = (kSelfCheckBytes - kTable) / sizeof(Entry);

// Both cases take more than one block of threads, and leave gaps on both sides.
Box box_case(Bytes unit) {
  return {
      kPacked / 2 + unit, unit, 3 * unit, {23, 5 * unit, 4 * unit}, {5, -131 * unit, 97 * unit}};
}

std::vector<Piece> list_case(Bytes unit) {
  constexpr Bytes kPieces = 101;
  std::vector<Piece> pieces;
  for (Bytes i = 0; i < kPieces; ++i) {
    pieces.push_back(
        {(i * 37 % kPieces) * 11 * unit, (i * 3 + 50) % kPieces * 9 * unit, (1 + i % 7) * unit});
  }
  return pieces;
}

// The numbers that a conversion is likeliest to get wrong: ties, the largest and smallest floats,
// subnormals, infinity and NaNs. The halves of some are such floats too.
constexpr std::array<std::uint64_t, 11> kHardNumbers{
    0x3ff0'0000'1000'0000, 0xbff0'0000'3000'0000, 0x47ef'ffff'efff'ffff, 0x47ef'ffff'f000'0000,
    0x3690'0000'0000'0000, 0x3690'0000'0000'0001, 0x380f'ffff'ffff'ffff, 0xfff0'0000'0000'0000,
    0x7ff4'5678'007f'ffff, 0x7fa0'0001'7f80'0000, 0x0000'0001'8000'0000};

void convert_on_cpu(Direction direction, Conversion conversion, const std::byte* from,
                    std::byte* to, Bytes size) {
  const bool swapped = (conversion.change & kSwapped) != 0;
  if ((conversion.change & kNarrowed) == 0) {
    const Bytes width = swapped ? conversion.width : 1;
    return swap_bytes(width, from, to, size / width);
  }
  (direction == Direction::write ? narrow_doubles : widen_floats)(
      from, to, size / conversion.width, swapped ? ByteOrder::big_endian : ByteOrder::native);
}

class Trial {
 public:
  Trial(std::byte* memory, Address mapped, FunctionRef<void(const Launch&)> run)
      : memory_(memory), bases_{mapped, mapped + kPacked}, run_(run), noise_(kTable) {
    std::minstd_rand random;
    for (std::byte& byte : noise_) byte = static_cast<std::byte>(random() >> 8);
    for (std::size_t i = 0; i < noise_.size() / 16; ++i)
      std::memcpy(&noise_[16 * i], &kHardNumbers.at(i % kHardNumbers.size()), 8);
  }

  // Without a change, the conversion's width is the unit.
  bool moves_box(Direction direction, Conversion conversion) const {
    const Box box = box_case(conversion.width);
    std::vector<Piece> pieces;
    box.for_each_row([&](Bytes at, Bytes packed) { pieces.push_back({at, packed, box.width}); });
    return moves(direction, conversion, pieces, launch_for(direction, bases_, box, conversion));
  }

  bool moves_list(Direction direction, Conversion conversion) const {
    const std::vector<Piece> pieces = list_case(conversion.width);
    Tabulator tabulator(direction, bases_, pieces.data(), pieces.data() + pieces.size(),
                        conversion);
    auto* table = reinterpret_cast<Entry*>(memory_ + kTable);
    return moves(direction, conversion, pieces,
                 tabulator.next(table, bases_.at + kTable, kEntries));
  }

 private:
  bool moves(Direction direction, Conversion conversion, const std::vector<Piece>& pieces,
             const Launch& launch) const {
    std::vector<std::byte> expected = noise_;
    for (const Piece& piece : pieces) {
      Bytes to = kPacked + conversion.converted(piece.packed);
      Bytes from = piece.at;
      if (direction == Direction::read) std::swap(to, from);
      convert_on_cpu(direction, conversion, &noise_[from], &expected[to], piece.width);
    }
    std::memcpy(memory_, noise_.data(), noise_.size());
    run_(launch);
    return std::memcmp(memory_, expected.data(), expected.size()) == 0;
  }

  std::byte* memory_;
  Bases bases_;
  FunctionRef<void(const Launch&)> run_;
  std::vector<std::byte> noise_;
};

}  // namespace

bool matches_cpu(std::byte* memory, Address mapped, FunctionRef<void(const Launch&)> run) {
  const Trial trial(memory, mapped, run);
  for (const Direction direction : {Direction::write, Direction::read}) {
    for (const unsigned unit : {1, 2, 4, 8}) {
      const Conversion none{kUnchanged, unit};
      if (!trial.moves_box(direction, none) || !trial.moves_list(direction, none)) return false;
      if (unit > 1 && !trial.moves_box(direction, {kSwapped, unit})) return false;
    }
    if (!trial.moves_box(direction, {kNarrowed, 8}) ||
        !trial.moves_list(direction, {kNarrowed | kSwapped, 8})) {
      return false;
    }
  }
  return true;
}

}  // namespace gpuio::kernel
