#include "store/descriptor_storage.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "support/timed.hpp"

namespace gpuio {
namespace {

// Reading a page in vain costs about as much as one more system call.
constexpr Bytes kWidestGap = kPage;
constexpr Bytes kSieve = 256 * kKiB;

}  // namespace

Bytes DescriptorStorage::transfer(Direction direction, Bytes offset, std::byte* data, Bytes size) {
  const Timed timed(Phase::file);
  const Range packed{offset, offset + size};
  const bool writing = direction == Direction::write;
  std::optional<Descriptor::Lock> lock;
  if (locking_ == Locking::everything ||
      (writing && (locking_ == Locking::writes || !places_.contiguous()))) {
    lock.emplace(file_, direction, bounds_of(places_, packed));
  }
  if (!writing) return read_strided(packed, data);
  for_each_piece(places_, packed, [&](const Piece& piece) {
    file_.transfer(direction, piece.at, data + piece.packed, piece.width);
  });
  return size;
}

Bytes DescriptorStorage::read_strided(Range packed, std::byte* data) {
  Bytes done = 0;
  std::vector<Piece> close;
  const auto flush = [&] {
    // Nothing counts after a piece that the end of the file has cut short.
    if (!close.empty() && done == close.front().packed) done += read_close_pieces(close, data);
    close.clear();
  };
  for_each_piece(places_, packed, [&](const Piece& piece) {
    if (!close.empty()) {
      const Bytes gap = piece.at - (close.back().at + close.back().width);
      if (gap < 0 || gap > kWidestGap || piece.at + piece.width - close.front().at > kSieve)
        flush();
    }
    close.push_back(piece);
  });
  flush();
  return done;
}

Bytes DescriptorStorage::read_close_pieces(const std::vector<Piece>& pieces, std::byte* data) {
  const Piece& first = pieces.front();
  if (pieces.size() == 1) {
    return file_.transfer(Direction::read, first.at, data + first.packed, first.width);
  }
  sieve_.resize(kSieve);
  const Bytes span = pieces.back().at + pieces.back().width - first.at;
  const Bytes end = first.at + file_.transfer(Direction::read, first.at, sieve_.data(), span);
  Bytes done = 0;
  for (const Piece& piece : pieces) {
    const Bytes width = std::clamp<Bytes>(end - piece.at, 0, piece.width);
    std::memcpy(data + piece.packed, sieve_.data() + (piece.at - first.at), width);
    done += width;
  }
  return done;
}

}  // namespace gpuio
