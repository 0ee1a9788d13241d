#include "collective/collective.hpp"

#include "collective/background_collective.hpp"
#include "collective/delegate.hpp"
#include "independent/pointer_claim.hpp"
#include "support/must_allocate.hpp"
#include "writebehind/deferred_collective.hpp"
#include "writebehind/write_behind.hpp"

namespace gpuio {
namespace {

void vote_on_survey(Party& party) {
  Vote vote(party.call, Vote::Kind::greatest, party.survey.record(), Survey::size(),
            &party.failure);
  vote.wait();
  if (party.survey.staged != 0) vote.check();
}

void describe(Party& party) {
  party.describe();
  describe_deferral(party);
}

void survey_again(Party& party) {
  party.copy.reset();
  describe(party);
  party.survey.staged = 1;
  vote_on_survey(party);
}

// The survey leaves this out where it expects gpuio's own two-phase I/O.
void vote_on_locks(Party& party) {
  bool lacking = false;
  attempt(party.failure, [&] { lacking = party.job && lacks_locks(party.file, *party.job); });
  party.survey.lacks_locks = party.call.greatest<1>({lacking ? 1 : 0})[0];
}

Manner among_peers(File& file) {
  Manner manner;
  manner.among_peers = file.team().size() > 1 || file.team().isolated();
  return manner;
}

Bytes run_surveyed(Party& party, const CollectiveRoute& route) {
  Bytes moved = party.bytes();
  if (route.way == CollectiveRoute::Way::native && can_defer_whole(party))
    return defer_whole(party), moved;
  party.copy.reset();
  if (const auto together = run_together(party, route)) return *together;
  if (party.survey.defers != 0) party.file.pending().owes_vote = true;
  attempt(party.failure, [&] {
    const Manner manner = among_peers(party.file);
    if (defer(party.file, *party.job, manner)) return;
    wait_for_backlog(party.file, *party.job);
    moved = run_alone(party.file, *party.job, manner);
  });
  party.call.share(party.failure);
  return moved;
}

// A sequential file's pointer can be neither read nor set, so the ranks use it in turn.
Bytes run_in_turn(Party& party) {
  constexpr Bytes kTurn = 1;
  const Call& call = party.call;
  const Team& team = call.team();
  std::optional<Mail::Message> earlier;
  if (team.rank() > 0)
    call.wait([&] { return !!(earlier = call.take(kTurn)); }, [&] { return earlier.has_value(); });
  Bytes failed = earlier ? earlier->words.front() : 0;
  Bytes moved = 0;
  if (failed == 0)
    attempt(party.failure, [&] { moved = run_shared(party.file, *party.job, true); });
  if (party.failure) failed = 1;
  if (team.rank() + 1 < team.size()) call.send(team.rank() + 1, kTurn, &failed, 1);
  party.call.share(party.failure);
  return moved;
}

Bytes run_ordered(Party& party) {
  const MpiFile& mpi = party.file.mpi();
  if (party.file.has_mode(MPI_MODE_SEQUENTIAL) && !mpi.inside_mpi()) return run_in_turn(party);
  const auto [before, total] = party.call.sums(party.job->etypes());
  Bytes pointer = 0;
  attempt(party.failure, [&, total = total] {
    if (party.call.team().rank() == 0)
      pointer = mpi.inside_mpi() ? mpi.claim_shared(total) : mpi.get(GPUIO_SHARED_POINTER);
  });
  pointer = party.call.greatest<1>({pointer}, party.failure)[0];
  attempt(party.failure, [&, before = before] { party.job->place_at(pointer + before); });
  survey_again(party);
  party.take_in_survey();
  clear_the_way(party);
  const Bytes moved = run_surveyed(party, party.route());
  if (!mpi.inside_mpi()) mpi.seek_shared(pointer + total);
  return moved;
}

// The rest of a split collective goes on in the background, unless it has narrow holes to fill.
Operation::Pointer hand_to_engine(std::unique_ptr<Party>& party, CollectiveRoute& route) {
  const Survey& all = party->survey;
  File& file = party->file;
  if (!file.team().works_in_background() || file.volume().system == FileSystem::other ||
      all.no_background != 0 || all.defers != 0 || all.atomic != 0 || all.vendor_locks != 0 ||
      route.way == CollectiveRoute::Way::delegate) {
    return nullptr;
  }
  if (route.way == CollectiveRoute::Way::native) {
    party->start_two_phase(route);
    party->wait_for_two_phase(false);
    twophase::TwoPhase& two_phase = *party->two_phase;
    const bool has_holes = party->direction == Direction::write && all.narrow != 0 &&
                           two_phase.total_bytes() < all.span().size();
    if (two_phase.declined() != nullptr || has_holes) return nullptr;
    party->nonblocking = true;
    two_phase.storing().fills_holes_below = 0;
    two_phase.storing().depth = std::max(two_phase.storing().depth, 1);
  }
  route.reasons.report();
  return BackgroundCollective::go_on(std::move(party));
}

std::optional<Started> run(Party& party, std::unique_ptr<Party>& split, const gpuio_access& access,
                           Classified& own) {
  File& file = party.file;
  const bool ordered = access.position == GPUIO_AT_SHARED_POINTER;
  std::optional<PointerClaim> claim;
  const auto prepare = [&] {
    attempt(party.failure, [&] {
      Job& job = party.job.emplace(file, access, own.take(access));
      split ? wait_for_application(file, job) : follow_stream_order(file, job);
      claim.emplace(file, access, job);
    });
  };
  if (own.staged) file.has_staged = true;
  // A rank with host memory fills in the survey where that is cheap and may well be needed.
  const bool expects_staging = own.staged || (access.position == GPUIO_AT_OFFSET &&
                                              (file.has_staged || any_driver_loaded()));
  if (expects_staging) prepare();
  if (expects_staging && !ordered) describe(party);
  party.survey.staged = own.staged;
  if (!expects_staging) party.survey.unsurveyed = 1;
  vote_on_survey(party);
  if (party.survey.staged == 0) return std::nullopt;
  file.has_staged = true;

  if (!expects_staging) prepare();
  if (ordered) {
    if (party.survey.unsurveyed != 0) party.call.share(party.failure);
    return Started{run_ordered(party)};
  }
  if (party.survey.unsurveyed != 0) survey_again(party);
  party.take_in_survey();
  clear_the_way(party);
  CollectiveRoute route = party.route();
  Started started{party.bytes(), split ? hand_to_engine(split, route) : nullptr};
  if (!started.later) started.moved = run_surveyed(party, route);
  claim->keep();
  return started;
}

}  // namespace

std::optional<Bytes> run_together(Party& party, CollectiveRoute route) {
  if (route.way == CollectiveRoute::Way::native) {
    if (!party.two_phase) party.start_two_phase(route);
    party.wait_for_two_phase(false);
    if (party.two_phase->declined() == nullptr) {
      const bool defers = start_deferring_windows(party);
      if (party.direction == Direction::write) party.file.has_waited_for_a_write = true;
      party.wait_for_two_phase(true);
      std::optional<Failure> failure;
      attempt(failure, [&] { party.call.share(party.failure); });
      if (defers) finish_deferring_windows(party);
      if (failure) throw Failure(*failure);
      count(defers ? Path::deferred : Path::native, party.bytes());
      return party.bytes();
    }
    vote_on_locks(party);
    route = party.route();
    party.two_phase.reset();
  }
  route.reasons.report();
  if (route.way == CollectiveRoute::Way::alone) return std::nullopt;
  if (route.only_without_holes) {
    Bytes all = party.job->all().stored();
    Vote(party.call, Vote::Kind::sum, &all, 1).wait();
    if (all < party.survey.span().size()) {
      because("not two-phase: the MPI would rewrite the holes");
      return std::nullopt;
    }
  }
  count(Path::delegate, party.bytes());
  return run_delegated(party, route);
}

std::optional<Started> run_collective(File& file, const gpuio_access& access, Classified own) {
  if (file.team().isolated()) {
    if (access.position == GPUIO_AT_SHARED_POINTER)
      throw Error(Cause::unsupported, "the MPI has no communicator left for an ordered call");
    own.staged = true;
  }
  file.pending().finish_collectives();
  // Aggregators read the holes of a write and write them back.
  if (access.direction == GPUIO_WRITE) file.pending().finish_nonblocking_writes();
  if (access.direction == GPUIO_READ) file.backlog().drain_with_all_ranks();
  std::unique_ptr<Party> split;
  if (access.manner != GPUIO_SPLIT) {
    Party party(file, access);
    return run(party, split, access, own);
  }
  split = must_allocate([&] { return std::make_unique<Party>(file, access); });
  return run(*split, split, access, own);
}

}  // namespace gpuio
