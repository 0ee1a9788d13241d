#include "collective/nonblocking_collective.hpp"

#include "collective/background_collective.hpp"
#include "collective/collective.hpp"
#include "independent/pointer_claim.hpp"
#include "support/must_allocate.hpp"
#include "writebehind/deferred_collective.hpp"

namespace gpuio {
namespace {

using namespace std::chrono_literals;

// A collective whose messages only the application's thread may send. The MPI carries its survey.
// When all ranks then wait for it at the same time, they run it as they would a blocking one. If
// one does not come, each moves its own pieces, and the others hear of a failure at the next sync.
class AttendedCollective final : public Operation {
 public:
  explicit AttendedCollective(std::unique_ptr<Party>& party)
      : Operation(0), file_(party->file), party_(std::move(party)) {
    if (party_->is_wide()) own_.defer(*party_, true);
    // Where only the MPI may use the file system, nothing gains by starting now.
    own_.prepare(*party_, true, file_.volume().system != FileSystem::other);
    party_->describe();
    describe_deferral(*party_);
    // A rank that has moved its own bytes has no say in what becomes of the others'.
    if (!party_->job) party_->survey.cannot_defer = party_->direction == Direction::read;
    attempt(party_->failure,
            [&] { party_->survey.lacks_locks = party_->job && lacks_locks(file_, *party_->job); });
    vote_.emplace(party_->call, Vote::Kind::greatest, party_->survey.record(), Survey::size(),
                  &party_->failure);
    vote_->start_in_mpi();
    party_->call.detach();
    if (party_->direction == Direction::write) writing_.emplace(file_.pending());
  }

  bool attend(bool waiting) override {
    if (finished()) return false;
    const bool helped = Operation::attend(waiting);
    const std::unique_lock lock(file_.pending().attending, std::try_to_lock);
    if (!lock || finished()) return helped;
    const Operation::Pointer oldest = file_.pending().oldest_collective();
    return static_cast<AttendedCollective&>(*oldest).step(waiting) || helped;
  }

 private:
  bool advance() override { return false; }
  void clean_up() noexcept override {
    party_.reset();
    writing_.reset();
  }

  bool step(bool waiting) {
    const Statistics::Scope recording(file_.statistics());
    Party& party = *party_;
    bool progress = false;
    attempt(outcome_.failure, [&] { progress = settle(waiting); });
    if ((!settled_ && !outcome_.failure) || !own_.finished(party)) return progress;
    if (party.failure && !shared_) file_.pending().note_unshared(*party.failure);
    if (!outcome_.failure) outcome_.failure = std::move(party.failure);
    outcome_.moved += own_.moved();
    finish();
    return true;
  }

  // Moves the bytes together with the others, or starts to move them alone.
  bool settle(bool waiting) {
    Party& party = *party_;
    if (settled_) return false;
    if (vote_) {
      if (!vote_->done()) return false;
      vote_.reset();
      party.take_in_survey();
      surveyed_ = Clock::now();
    }
    CollectiveRoute route = party.route();
    if (route.way != CollectiveRoute::Way::alone) {
      bool may_copy = true;
      attempt(party.failure, [&] { may_copy = own_.may_copy(); });
      // A program that only tests now and then must see the end too.
      if (!may_copy || (!waiting && Clock::now() - surveyed_ < 2s)) return false;
      if (!all_meet()) {
        because("not two-phase: a rank did not wait for the call at the same time");
        route = {};
      }
    }
    settled_ = shared_ = true;
    if (const auto moved = run_together(party, route)) {
      outcome_.moved = *moved;
      shared_ = party.job.has_value();
    } else {
      shared_ = false;
      own_.start(party);
    }
    return true;
  }

  // Waiting is worth about as long as moving the pieces one by one would take.
  bool all_meet() {
    const Bytes runs = std::min<Bytes>(party_->survey.most_runs, kMiB);
    const Clock::duration each = file_.volume().system == FileSystem::local ? 50us : 200us;
    const auto patience = std::clamp<Clock::duration>(runs * each, 5ms, 10s);
    auto meeting = must_allocate([&] { return std::make_unique<Meeting>(party_->call); });
    const bool met =
        meeting->hold(file_.pending().all_ranks_are_coming() ? Clock::time_point::max()
                                                             : Clock::now() + patience);
    if (!met) file_.pending().keep(std::move(meeting));
    return met;
  }

  File& file_;
  std::unique_ptr<Party> party_;
  std::optional<Pending::Writing> writing_;
  OwnPart own_;
  std::optional<Vote> vote_;
  Clock::time_point surveyed_;
  bool settled_ = false;
  bool shared_ = false;  // Whether the ranks have told each other of their failures.
};

// Each rank moves its own pieces, with no word to the others until the next sync.
class SeparateCollective final : public Operation {
 public:
  SeparateCollective(std::unique_ptr<Party>& party, bool can_end_later)
      : Operation(0), party_(std::move(party)) {
    own_.defer(*party_, can_end_later);
    own_.prepare(*party_, can_end_later, false);
    own_.start(*party_);
  }

  // Returns whether it is left to the engine.
  bool goes_on() {
    if (!advance()) return true;
    finish();
    return false;
  }

 private:
  bool advance() override {
    if (!own_.finished(*party_)) return false;
    if (party_->failure) party_->file.pending().note_unshared(*party_->failure);
    outcome_ = {own_.moved(), std::move(party_->failure)};
    end();
    return true;
  }
  bool ready() override { return own_.finished(*party_); }
  void clean_up() noexcept override { party_.reset(); }

  std::unique_ptr<Party> party_;
  OwnPart own_;
};

Operation::Pointer start(std::unique_ptr<Party> party, Completion completion) {
  File& file = party->file;
  // These are the same on every rank.
  const Team& team = file.team();
  const bool only_mpi = file.volume().system == FileSystem::other;
  const bool together = team.size() > 1 && completion != Completion::nobody;
  if (together && !only_mpi && team.works_in_background()) {
    if (file.defers_since_open) file.pending().owes_vote = true;
    const Operation::Pointer filling = defer_whole_later(party);
    return filling ? filling : BackgroundCollective::start(std::move(party));
  }

  Pending& pending = file.pending();
  pending.owes_vote = true;
  const bool writes = party->direction == Direction::write;
  // A poll does not hold ROMIO's lock, which the calls of our driver need among threads.
  if (together && completion == Completion::poll && team.comm() != MPI_COMM_NULL &&
      !(file.mpi().inside_mpi() && team.threaded())) {
    Operation::Pointer made =
        must_allocate([&] { return std::make_shared<AttendedCollective>(party); });
    pending.add(made, {writes, true, false});
    return made;
  }
  const auto made = must_allocate([&] {
    return std::make_shared<SeparateCollective>(party, completion != Completion::nobody);
  });
  pending.add(made, {writes, false, false});
  if (made->goes_on()) Engine::submit(made);
  return made;
}

}  // namespace

Operation::Pointer start_collective(File& file, const gpuio_access& access, Classified own,
                                    Completion completion) {
  auto party = must_allocate([&] { return std::make_unique<Party>(file, access); });
  attempt(party->failure, [&] {
    Job job(file, access, own.take(access));
    PointerClaim(file, access, job).keep();
    party->job.emplace(std::move(job));
  });
  const auto refusal = must_allocate([&] { return own.staged ? std::nullopt : party->failure; });
  Operation::Pointer started = start(std::move(party), completion);
  if (!refusal) return started;
  started->claim_report();
  throw Failure(*refusal);
}

}  // namespace gpuio
