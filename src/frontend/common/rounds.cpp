#include "frontend/common/rounds.hpp"

#include <algorithm>

namespace gpuio::wrapper {
namespace {

int64_t size_of(const gpuio_box& box) { return box.width * box.rows * box.slices; }

}  // namespace

void Rounds::add(size_t owner, const Memory& memory, const std::vector<gpuio_box>& boxes,
                 Index room) {
  int64_t size = 0;
  for (const gpuio_box& box : boxes) size += size_of(box);
  const bool follows = !pieces_.empty() && pieces_.back().owner == owner;
  const int64_t end = ends_.empty() ? 0 : ends_.back();
  int64_t offset = end - (ends_.size() > 1 ? ends_[ends_.size() - 2] : 0);
  const auto gap = static_cast<int64_t>(-static_cast<Index>(offset) % padding_.size());
  if (ends_.empty() || follows || static_cast<Index>(offset + gap + size) > room) {
    offset = 0;
    ends_.push_back(end);
    firsts_.push_back(pieces_.size());
  } else if (gap > 0) {
    if (!gap_) gap_.emplace(padding_.data(), std::vector{wrapper::run(0, padding_.size())});
    add_bytes(gap_->handle(), wrapper::run(0, gap));
    offset += gap;
  }
  pieces_.push_back({owner, follows ? pieces_.back().index + 1 : 0, offset});
  for (const gpuio_box& box : boxes) add_bytes(memory.handle(), box);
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

// Returns the number of calls that the library has had.
size_t Rounds::stage(const Memory& all, Call call, std::optional<Failure>& failure) {
  size_t made = 0;
  auto next = [&](std::byte* window) {
    attempt(failure, [&] {
      const size_t first = firsts_[made];
      const size_t end = made + 1 < firsts_.size() ? firsts_[made + 1] : pieces_.size();
      const size_t size = ends_[made] - (made > 0 ? ends_[made - 1] : 0);
      failure = call({made == 0, &pieces_[first], end - first, window, size});
      ++made;
    });
    return failure ? 1 : 0;
  };
  const auto forward = [](void* self, void* window) {
    return (*static_cast<decltype(next)*>(self))(static_cast<std::byte*>(window));
  };
  const gpuio_windows windows{direction_,       all.handle(), ends_.data(), ends_.size(),
                              preload_ ? 1 : 0, forward,      &next};
  gpuio_reason reason{};
  const int error = gpuio_core_stage(site_.handle(), &windows, &reason);
  attempt(failure, [&] { check(error, failed_, reason); });
  return made;
}

void Rounds::run(FunctionRef<void()> plan, Call call) {
  std::optional<Failure> failure;
  const auto agree = [&](size_t rounds) -> size_t {
    if (collective_) return site_.agree(static_cast<int64_t>(rounds), failure);
    if (failure) throw Failure(*failure);
    return rounds;
  };
  std::optional<Memory> all;
  attempt(failure, [&] {
    plan();
    if (!parts_.empty()) all.emplace(parts_);
  });
  const size_t rounds = agree(std::max<size_t>(ends_.size(), 1));
  // Peers are already in these rounds, so a rank that has finished or failed joins them empty.
  for (size_t made = all ? stage(*all, call, failure) : 0;
       made < rounds && (collective_ || !failure); ++made) {
    bool joined = false;
    for (int tries = collective_ ? 2 : 1; tries > 0 && !joined; --tries) {
      attempt(failure, [&] {
        const std::optional<Failure> result = call({made == 0 && !failure});
        joined = true;
        if (!failure) failure = result;
      });
    }
  }
  agree(0);
}

void in_windows(const LibraryFile& site, gpuio_direction direction, const Memory& memory,
                Index size, int failed, FunctionRef<void(Range, std::byte*)> visit) {
  constexpr Index kWindow = Index{512} << 10;
  Rounds rounds(site, direction, false, failed);
  const auto range = [&](Index i) {
    return Range{i * kWindow, std::min(kWindow, size - i * kWindow)};
  };
  rounds.run(
      [&] {
        for (Index i = 0; i * kWindow < size; ++i)
          rounds.add(0, memory, {run(range(i).begin, range(i).size)}, kWindow);
      },
      [&](const Round& round) {
        for (const Round::Piece& piece : round) visit(range(piece.index), round.window);
        return std::optional<Failure>();
      });
}

}  // namespace gpuio::wrapper
