#include "collective/delegate.hpp"

#include <algorithm>

#include "layout/walk.hpp"
#include "pipeline/stage.hpp"

namespace gpuio {
namespace {

constexpr Bytes kLargestRound = 32 * kMiB;
// ROMIO keeps several offset lists, of about 60 bytes a run in all.
constexpr Bytes kMostRuns = 512 * kKiB;

Slots slots_for(const Job& job, Bytes window) {
  if (window == kNoLimit) return Slots::whole(job);
  const Layout& places = job.places();
  const Bytes mean_run = places.size() / std::max<Bytes>(places.runs(), 1);
  const Bytes by_runs = std::clamp<Bytes>(mean_run, 1, kLargestRound) * kMostRuns;
  return Slots::single(job, std::min({kLargestRound, by_runs, window}));
}

class Rounds {
 public:
  Rounds(File& file, const Job& job, Bytes window)
      : file_(file), job_(job), window_(window), slots_(slots_for(job, window)) {}

  Bytes run() {
    for (;;) {
      Range mine{kNoLimit, kNoLimit};
      attempt(failure_, [&] { mine = reach(); });
      const auto [votes, minus_begin, minus_end, failed_in_mpi] = file_.group().reduce<4>(
          MPI_MAX, {file_.group().vote(failure_), -mine.begin, -mine.end, failed_in_mpi_ ? 1 : 0});
      if (failed_in_mpi != 0) file_.distrust_mpi_collectives();
      file_.group().throw_if_failed(votes, failure_);
      const Bytes begin = -minus_begin;
      if (begin == kNoLimit) return job_.valid().packed;
      const Bytes end = std::min(-minus_end, begin + std::min(window_, kNoLimit - begin));
      round(end, mine.begin == begin);
    }
  }

 private:
  // From this rank's next byte in the file to the first that its slot has no room for.
  Range reach() {
    const Point end = job_.all().to;
    if (next_.stored == end.stored) {
      if (stage_) stage_->finish();
      return {kNoLimit, kNoLimit};
    }
    const Point full = job_.chunk_from(next_, slots_.size).to;
    const auto place = [&](Point point) {
      return job_.places().offset_of(job_.start() + point.stored);
    };
    return {place(next_), full.stored == end.stored ? kNoLimit : place(full)};
  }

  Chunk chunk_below(Bytes file_end, bool leading) const {
    const Bytes below = packed_below(job_.places(), job_.in_view({next_, job_.all().to}), file_end);
    const Chunk chunk = job_.chunk_from(next_, slots_.size, next_.stored + below);
    // An etype may be longer than the window, and the rank that is furthest behind must move.
    return chunk.stored() == 0 && leading ? job_.chunk_from(next_, job_.smallest_chunk()) : chunk;
  }

  void round(Bytes file_end, bool leading) {
    const Direction direction = job_.direction();
    Chunk chunk{next_, next_};
    std::byte* data = nullptr;
    attempt(failure_, [&] {
      chunk = chunk_below(file_end, leading);
      if (chunk.stored() == 0) return;
      if (!stage_) stage_.emplace(job_, slots_);
      if (direction == Direction::write) stage_->fetch(0, chunk);
      data = direction == Direction::write ? stage_->fetched(0, chunk) : stage_->vacant(0, chunk);
    });

    // Peers are already entering this round, so a failed rank joins it empty.
    const Bytes size = failure_ ? 0 : chunk.stored();
    const Bytes offset = size == 0 ? 0 : job_.in_view(chunk).begin / job_.view().etype_size;
    std::optional<Failure> in_mpi;
    attempt(in_mpi, [&] {
      file_.mpi().transfer(access_for(direction, GPUIO_AT_OFFSET, true, offset), data, size);
    });
    if (in_mpi && failure_) failure_->set_reported(in_mpi->reported());
    failed_in_mpi_ = in_mpi.has_value();
    if (!failure_) failure_ = std::move(in_mpi);

    attempt(failure_, [&] {
      if (direction == Direction::read && size > 0) stage_->deliver(0, chunk, job_.valid());
    });
    next_ = chunk.to;
  }

  File& file_;
  const Job& job_;
  Bytes window_;
  Slots slots_;
  std::optional<Stage> stage_;
  Point next_;
  std::optional<Failure> failure_;
  bool failed_in_mpi_ = false;
};

}  // namespace

Bytes run_delegated(File& file, const Job& job, Bytes window) {
  return Rounds(file, job, window).run();
}

}  // namespace gpuio
