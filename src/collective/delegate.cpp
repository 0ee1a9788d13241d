#include "collective/delegate.hpp"

#include <algorithm>

#include "comm/vote.hpp"
#include "engine/flow.hpp"
#include "layout/walk.hpp"

namespace gpuio {
namespace {

constexpr int kSlots = 2;

Source::Options source_for(const Job& job, const CollectiveRoute& route) {
  const Bytes total = job.all().to.packed;
  const Bytes wanted = delegated_slot(job.mean_run(), route.round);
  const Bytes budget = within_cap(job.setup().settings, kSlots * wanted + kMostScratch);
  const bool scattered = job.direction() == Direction::write && !job.buffer().layout().contiguous();
  const Bytes scratch = scattered ? std::min(budget / 2, kMostScratch) : 0;
  const Bytes size = std::max(std::min(wanted, (budget - scratch) / kSlots), job.smallest_chunk());
  return {route.one_round ? 1 : kSlots, route.one_round ? total : std::min(size, total),
          job.conversion(), job.direction() == Direction::write, job.mover_options(scratch)};
}

// Runs that tile the span have edges that cancel in pairs, but for its own two. No others have,
// whatever they overlap, unless 64-bit hashes collide.
struct Edges {
  void add(Range run) { sum += scrambled(run.end) - scrambled(run.begin); }
  void merge(const Edges& other) { sum += other.sum; }
  static std::uint64_t scrambled(Bytes offset) {
    auto bits = static_cast<std::uint64_t>(offset);
    for (const std::uint64_t odd :
         {0x9e3779b97f4a7c15U, 0xd6e8feb86659fd93U, 0xa0761d6478bd642fU}) {
      bits *= odd;
      bits ^= bits >> 32;
    }
    return bits;
  }
  std::uint64_t sum = 0;
};

bool leaves_no_hole(Participant& self) {
  const Job& job = *self.job;
  Edges edges;
  for_each_piece(job.places(), job.in_view(job.all()), [&](const Piece& piece) {
    edges.add({piece.at, piece.at + piece.width});
  });
  Vote(self.channel, edges).wait();
  Edges whole;
  whole.add(self.survey.span);
  return edges.sum == whole.sum;
}

// Otherwise the MPI sieves in a round whose ranks do not interleave.
// A failure ends the rounds on all ranks at the same vote, so the destructor is collective too.
class ForcedAggregation {
 public:
  explicit ForcedAggregation(Participant& self) : mpi_(self.file.mpi()) {
    const int code = mpi_.aggregate_writes(true);
    attempt(self.failure, [&] { mpi_.check(code); });
  }
  ForcedAggregation(const ForcedAggregation&) = delete;
  ForcedAggregation& operator=(const ForcedAggregation&) = delete;
  ~ForcedAggregation() { mpi_.aggregate_writes(false); }

 private:
  const MpiFile& mpi_;
};

// All ranks must make their votes and the MPI's calls in one order. So each round ends in a vote,
// which says whether any rank has failed, and plans the round after the next.
class Rounds {
 public:
  Rounds(Participant& self, const CollectiveRoute& route)
      : file_(self.file),
        channel_(self.channel),
        job_(*self.job),
        failure_(self.failure),
        window_(route.round),
        options_(source_for(job_, route)) {
    attempt(failure_, [&] {
      if (job_.all().stored() == 0) return;
      source_.emplace(job_.buffer(), job_.direction(), options_);
      source_->stop_at(job_.valid());
    });
  }

  void run() {
    for (int round = 0; round < options_.slots && !all_planned_; ++round) vote();
    StageOf<Rounds> buffer(*this, &Rounds::start_copy, &Rounds::copied);
    StageOf<Rounds> mpi(*this, &Rounds::call_mpi, nullptr, true);
    Flow(job_.direction(), buffer, mpi, options_.slots, [this](Slot& slot) {
      return cut(slot);
    }).run();
    attempt(failure_, [&] {
      if (source_) source_->finish();
    });
    vote();
  }

 private:
  Bytes place(Point point) const { return job_.places().offset_of(job_.start() + point.stored); }

  // From this rank's next byte in the file to the first that its slot has no room for.
  Range reach() const {
    const Point end = job_.all().to;
    if (next_.stored == end.stored) return {kNoLimit, kNoLimit};
    const Point full = job_.chunk_from(next_, options_.slot_size).to;
    return {place(next_), full.stored == end.stored ? kNoLimit : place(full)};
  }

  Chunk chunk_below(Bytes file_end, bool leading) const {
    const Bytes below = packed_below(job_.places(), job_.in_view({next_, job_.all().to}), file_end);
    const Chunk chunk = job_.chunk_from(next_, options_.slot_size, next_.stored + below);
    // An etype may be longer than the window, and the rank that is furthest behind must move.
    return chunk.stored() == 0 && leading ? job_.chunk_from(next_, job_.smallest_chunk()) : chunk;
  }

  void vote() {
    Range mine{kNoLimit, kNoLimit};
    attempt(failure_, [&] { mine = reach(); });
    struct Reach {
      void merge(const Reach& other) {
        *this = {std::min(begin, other.begin), std::min(full, other.full),
                 std::max(last, other.last), std::max(failed_in_mpi, other.failed_in_mpi)};
      }
      Bytes begin, full, last, failed_in_mpi;
    } all{mine.begin, mine.end, job_.span().end, failed_in_mpi_ ? 1 : 0};
    Vote vote(channel_, all, &failure_);
    vote.wait();
    if (all.failed_in_mpi != 0) file_.distrust_mpi_collectives();
    vote.check();

    const Bytes begin = all.begin;
    const Bytes last = all.last;
    all_planned_ = all_planned_ || begin == kNoLimit;
    if (all_planned_) return;
    const Bytes end = std::min(all.full, begin + std::min(window_, kNoLimit - begin));
    all_planned_ = end >= last;
    Chunk& chunk = chunks_.at(planned_++ % chunks_.size()) = {next_, next_};
    const Bytes limit = window_ == kNoLimit ? last : end;
    attempt(failure_, [&] { chunk = chunk_below(limit, mine.begin == begin); });
    next_ = chunk.to;
  }

  bool cut(Slot& slot) {
    if (taken_ == planned_) return false;
    const Chunk& chunk = chunks_.at(taken_++ % chunks_.size());
    if (source_) source_->assign(slot, chunk);
    return true;
  }

  bool start_copy(Slot& slot) {
    attempt(failure_, [&] { source_ && source_->start(slot); });
    return true;
  }

  bool copied(Slot& slot) {
    bool done = true;
    attempt(failure_, [&] { done = !source_ || source_->done(slot); });
    return done;
  }

  bool call_mpi(Slot& slot) {
    // Peers are already entering this round, so a failed rank joins it empty.
    const Bytes size = failure_ ? 0 : slot.range.size();
    const Bytes offset = size == 0 ? 0 : (job_.start() + slot.range.begin) / job_.view().etype_size;
    // Under external32, a short count is all that ROMIO says of a failed read.
    const bool whole = job_.view().converts() && slot.range.end <= job_.valid().stored;
    std::optional<Failure> in_mpi;
    attempt(in_mpi, [&] {
      file_.mpi().transfer(access_for(job_.direction(), GPUIO_AT_OFFSET, true, offset), slot.data,
                           size, whole);
    });
    if (in_mpi && failure_) failure_->set_reported(in_mpi->reported());
    failed_in_mpi_ = in_mpi.has_value();
    if (!failure_) failure_ = std::move(in_mpi);
    if (++called_ < planned_ || !all_planned_) vote();
    return true;
  }

  File& file_;
  Channel& channel_;
  const Job& job_;
  std::optional<Failure>& failure_;
  Bytes window_;
  Source::Options options_;
  std::optional<Source> source_;
  Point next_;
  std::array<Chunk, kSlots + 1> chunks_;
  std::size_t planned_ = 0;
  std::size_t taken_ = 0;
  std::size_t called_ = 0;
  bool all_planned_ = false;
  bool failed_in_mpi_ = false;
};

}  // namespace

bool run_delegated(Participant& self, const CollectiveRoute& route) {
  std::optional<ForcedAggregation> forced;
  if (self.direction == Direction::write) {
    if (!leaves_no_hole(self))
      return because("not two-phase: the MPI would rewrite the holes"), false;
    if (!self.survey.forced) forced.emplace(self);
  }
  Rounds(self, route).run();
  return true;
}

}  // namespace gpuio
