#include "collective/manners.hpp"

#include "collective/collective.hpp"
#include "collective/ordered.hpp"
#include "independent/pointer_claim.hpp"
#include "layout/walk.hpp"
#include "support/must_allocate.hpp"
#include "writebehind/drain_after_close.hpp"
#include "writebehind/write_behind.hpp"

namespace gpuio {
namespace {

using Shared = std::shared_ptr<Collective>;

Shared make_shared(File& file, const gpuio_access& access) {
  return must_allocate([&] { return std::make_shared<Collective>(file, access); });
}

// Room for all of this rank's bytes, if they may be written behind.
void reserve_copy(Collective& call) {
  Participant& self = call.self;
  const Team& team = self.file.team();
  attempt(self.failure, [&] {
    if (team.size() == 1 || !team.works_in_background() || !may_defer(self.file, *self.job) ||
        !Engine::start()) {
      return;
    }
    const Bytes size = self.bytes();
    call.copy = size == 0 ? std::make_shared<Copy>() : Copy::reserve(*self.job, size, size);
  });
}

// `span` is all that the call may write, as far as this rank knows.
void write_behind(const Shared& call, Range span, const Operation::Pointer& filling) {
  Backlog& backlog = call->self.file.backlog();
  count(Path::deferred, call->self.bytes());
  watch_exit();
  backlog.extend(span.end);
  std::vector<Operation::Pointer> after = backlog.enter(call, span);
  must_allocate([&] { after.push_back(filling); });
  Collective::detach(call, std::move(after));
}

bool reaches(const Job& job, Range range) {
  if (!job.span().overlaps(range)) return false;
  if (!job.places().ascending()) return true;
  const Range all = job.in_view(job.all());
  return packed_below(job.places(), all, range.begin) < packed_below(job.places(), all, range.end);
}

// An earlier deferred write of any rank must not land on this call's bytes.
void clear_the_way(Participant& self) {
  const Range deferred = self.survey.deferred;
  if (!deferred.overlaps(self.survey.span)) return;
  if (self.channel.greatest(reaches(*self.job, deferred) ? 1 : 0) == 0) return;
  self.file.backlog().drain();
  self.channel.greatest(0);
}

// `shared` is the call if it may outlive its caller.
std::optional<Started> run_placed(Collective& call, const Shared& shared, bool staged) {
  Participant& self = call.self;
  if (shared && self.direction == Direction::write) reserve_copy(call);
  self.survey.staged = staged;
  self.survey.taken = staged || !self.file.substitute().mpi_converts();
  self.survey.cannot_hold = !call.copy;
  self.describe();
  const CollectiveRoute& route = call.run_survey();
  if (!self.survey.taken) return std::nullopt;
  if (self.survey.defers) self.file.pending().votes_at_sync = true;
  const Bytes bytes = self.bytes();
  if (!route.deferred) {
    call.copy.reset();
    clear_the_way(self);
  }
  if (route.background) {
    Collective::detach(shared);
    return Started{bytes, shared};
  }
  self.manner = GPUIO_BLOCKING;
  attempt(self.failure, [&] {
    follow_stream_order(self.file, *self.job);
    if (route.deferred && bytes > 0) call.copy->fill(*self.job, self.job->all().packed());
  });
  if (!route.deferred) return Started{call.run_rest()};
  note_write(self.file, *self.job);
  // A failed copy is the call's own failure, and not a late one.
  self.channel.share(self.failure);
  write_behind(shared, self.survey.span, nullptr);
  return Started{bytes};
}

std::optional<Started> run(Collective& call, const Shared& shared, const gpuio_access& access,
                           Classified& own) {
  Participant& self = call.self;
  std::optional<PointerClaim> claim;
  attempt(self.failure, [&] {
    claim.emplace(self.file, access, self.job.emplace(self.file, access, own.take()));
  });
  const auto placed = [&] { return run_placed(call, shared, own.staged); };
  auto started =
      access.position == GPUIO_AT_SHARED_POINTER ? run_ordered(self, own.staged, placed) : placed();
  if (started) claim->keep();
  return started;
}

}  // namespace

std::optional<Started> run_collective(File& file, const gpuio_access& access, Classified own) {
  // The file has other ranks, which may not pass the call on.
  if (file.team().isolated()) own.staged = true;
  if (access.direction == GPUIO_READ) file.backlog().drain();
  if (access.manner == GPUIO_BLOCKING && !file.backlog().in_use()) {
    Collective call(file, access);
    return run(call, nullptr, access, own);
  }
  const Shared call = make_shared(file, access);
  return run(*call, call, access, own);
}

Started start_collective(File& file, const gpuio_access& access, Classified own) {
  const Shared call = make_shared(file, access);
  Participant& self = call->self;
  self.survey.taken = true;
  if (file.defers_since_open || !file.team().works_in_background())
    file.pending().votes_at_sync = true;
  attempt(self.failure, [&] {
    Job job(file, access, own.take());
    PointerClaim(file, access, job).keep();
    self.job.emplace(std::move(job));
  });
  // The MPI refuses a host call with bad arguments at once.
  const auto refusal = must_allocate([&] { return own.staged ? std::nullopt : self.failure; });
  if (refusal) call->claim_report();
  if (file.backlog().in_use()) reserve_copy(*call);
  Operation::Pointer filling;
  attempt(self.failure, [&] {
    if (!call->copy || !self.has_bytes()) return;
    filling = Copy::fill_later(call->copy, file, *self.job);
    file.pending().start(filling, {});
  });
  if (call->copy && !self.failure) {
    write_behind(call, self.job->span(), filling);
    return {0, filling};
  }
  call->copy.reset();
  Collective::detach(call);
  if (refusal) throw Failure(*refusal);
  return {0, call};
}

}  // namespace gpuio
