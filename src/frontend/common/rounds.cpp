#include "frontend/common/rounds.hpp"

#include <algorithm>

namespace gpuio::wrapper {
namespace {

int64_t size_of(const gpuio_box& box) { return box.width * box.rows * box.slices; }

}  // namespace

Votes Rounds::agree(Votes own, const std::optional<Failure>& failure) const {
  if (options_.collective) return file_.agree(own, failure);
  if (failure) throw Failure(*failure);
  return own;
}

bool Rounds::needed(FunctionRef<bool()> here) const {
  std::optional<Failure> failure;
  bool stages = false;
  attempt(failure, [&] { stages = here(); });
  return agree({stages ? 1 : 0}, failure)[0] != 0;
}

Index Rounds::most(const Elements& elements, bool chunked) {
  if (room_ == 0) {
    room_ = file_.window_size(options_.batch         ? GPUIO_ROUND_OF_BATCH
                              : !options_.collective ? GPUIO_ROUND_ALONE
                              : chunked              ? GPUIO_ROUND_OF_CHUNKS
                                                     : GPUIO_ROUND_OF_ALL);
  }
  // The libraries convert and filter in buffers of their own, which must stay small too.
  return std::max<Index>(1, room_ / std::max(elements.width, elements.stored_width));
}

void Rounds::add(size_t owner, const Memory& memory, const Elements& elements,
                 const std::vector<gpuio_box>& boxes) {
  Index size = 0;
  for (const gpuio_box& box : boxes) size += size_of(box);
  add_piece(owner, elements, size);
  for (const gpuio_box& box : boxes) add_bytes(memory.handle(), box);
}

void Rounds::add(size_t owner, const Memory& memory, const Elements& elements, Range run) {
  add_piece(owner, elements, run.size * elements.width);
  add_bytes(memory.handle(), wrapper::run(run.begin * elements.width, run.size * elements.width));
}

void Rounds::add_piece(size_t owner, const Elements& elements, Index size) {
  preload_ = preload_ || (options_.direction == GPUIO_READ && elements.read_may_skip);
  const bool follows = !pieces_.empty() && pieces_.back().owner == owner;
  const int64_t end = ends_.empty() ? 0 : ends_.back();
  Index offset = end - (ends_.size() > 1 ? ends_[ends_.size() - 2] : 0);
  const Index alignment = std::min<Index>(elements.width & -elements.width, padding_.size());
  const Index gap = -offset % alignment;
  if (ends_.empty() || follows || offset + gap + size > room_) {
    offset = 0;
    ends_.push_back(end);
  } else if (gap > 0) {
    if (!gap_) gap_.emplace(padding_.data(), padding_.size());
    add_bytes(gap_->handle(), wrapper::run(0, gap));
    offset += gap;
  }
  pieces_.push_back(
      {owner, follows ? pieces_.back().index + 1 : 0, &elements, size / elements.width, offset});
}

// Runs that follow each other are joined, so that the core can tell a whole buffer.
void Rounds::add_bytes(const gpuio_buffer* buffer, const gpuio_box& box) {
  ends_.back() += size_of(box);
  if (!parts_.empty() && parts_.back().buffer == buffer && size_of(box) == box.width) {
    gpuio_box& last = parts_.back().packed;
    if (size_of(last) == last.width && last.offset + last.width == box.offset) {
      last.width += box.width;
      return;
    }
  }
  parts_.push_back({buffer, box});
}

std::optional<Failure> Rounds::call_on(size_t window, std::byte* data, Call call) {
  const bool writes = options_.direction == GPUIO_WRITE;
  const size_t first = next_piece_;
  do {
    Round::Piece& piece = pieces_[next_piece_++];
    const Elements& elements = *piece.elements;
    piece.data = data + piece.offset;
    piece.converted = elements.conversion != Conversion::none &&
                      (!writes || elements.encode(piece.data, piece.data, piece.count));
    // A read's floats wait in the second half, to be widened in place.
    if (!writes) piece.data += piece.count * (elements.width - elements.encoded_width());
  } while (next_piece_ < pieces_.size() && pieces_[next_piece_].offset != 0);

  const size_t size = ends_[window] - (window > 0 ? ends_[window - 1] : 0);
  const Round round{window == 0, &pieces_[first], next_piece_ - first, data, size};
  std::optional<Failure> failure = call(round);
  if (writes || failure) return failure;
  for (const Round::Piece& piece : round)
    piece.elements->decode(piece.data, data + piece.offset, piece.count);
  return failure;
}

void Rounds::run(FunctionRef<void()> plan, Call call) {
  std::optional<Failure> failure;
  std::optional<Memory> all;
  attempt(failure, [&] {
    plan();
    if (!parts_.empty()) all.emplace(parts_);
  });
  const auto [rounds, flagged] =
      agree({std::max<int64_t>(static_cast<int64_t>(ends_.size()), 1), flagged_ ? 1 : 0}, failure);
  flagged_ = flagged != 0;

  int64_t made = 0;
  const auto next = [&](std::byte* window) {
    attempt(failure, [&] {
      failure = call_on(made, window, call);
      ++made;
    });
    return !failure;
  };
  attempt(failure, [&] {
    if (!all) return;
    file_.stage({options_.direction, all->handle(), ends_.data(), ends_.size(), preload_ ? 1 : 0},
                options_.failed, next);
  });
  // Peers are already in these rounds, so a rank that has finished or failed joins them empty.
  for (; made < rounds && (options_.collective || !failure); ++made) {
    bool joined = false;
    for (int tries = options_.collective ? 2 : 1; tries > 0 && !joined; --tries) {
      attempt(failure, [&] {
        const std::optional<Failure> result = call({made == 0 && !failure});
        joined = true;
        if (!failure) failure = result;
      });
    }
  }
  agree({}, failure);
}

}  // namespace gpuio::wrapper
