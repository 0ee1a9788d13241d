#include "collective/background_collective.hpp"

#include "support/must_allocate.hpp"

namespace gpuio {
namespace {

// However many files have collectives pending, only so many hold windows. The first rank decides,
// since ranks that each chose for themselves could wait for each other.
constexpr int kMostAdmitted = 2;

}  // namespace

BackgroundCollective::BackgroundCollective(std::unique_ptr<Party>& party)
    : Operation(0), party_(std::move(party)) {
  party_->call.detach();
  if (party_->direction == Direction::write) writing_.emplace(party_->file.pending());
}

Operation::Pointer BackgroundCollective::start(std::unique_ptr<Party> party) {
  return submit(party, Step::survey);
}

Operation::Pointer BackgroundCollective::go_on(std::unique_ptr<Party> party) {
  return submit(party, party->two_phase ? Step::two_phase : Step::own_part);
}

void BackgroundCollective::defer(std::unique_ptr<Party> party, const Operation::Pointer& filling) {
  party->job->read_from({});
  submit(party, Step::survey, filling);
}

Operation::Pointer BackgroundCollective::submit(std::unique_ptr<Party>& given, Step first,
                                                const Operation::Pointer& filling) {
  const auto made = must_allocate([&] { return std::make_shared<BackgroundCollective>(given); });
  Party& party = *made->party_;
  made->step_ = first;
  const bool deferred = party.copy != nullptr;
  // The survey of a blocking call has covered all ranks' bytes.
  const Range span = !deferred ? Range() : filling ? party.job->span() : party.survey.span();
  if (first != Step::two_phase) made->own_->prepare(party, true, !deferred);
  if (first == Step::own_part) made->own_->start(party);
  if (first == Step::survey) party.describe();
  // Only this thread may ask the MPI what one of its codes means.
  if (party.failure)
    party.failure = Failure(party.failure->error_class(), party.failure->message());
  Pending& pending = party.file.pending();
  std::vector<Operation::Pointer> after;
  if (deferred) after = party.file.backlog().enter(made, span);
  must_allocate([&] { after.insert(after.end(), {pending.newest_collective(), filling}); });
  pending.add(made, {party.direction == Direction::write, true, deferred});
  Engine::submit(made, after);
  return made;
}

bool BackgroundCollective::ready() {
  if (party_->copy && !party_->file.backlog().drain_delay.lets_start(made_, Clock::now()))
    return false;
  bool passed = true;
  attempt(party_->failure, [&] {
    passed = own_->may_copy();
    if (!party_->copy || party_->bytes() == 0) return;
    if (!party_->copy->filled()) throw Error(Cause::io, "the copy for write-behind has failed");
    party_->job->read_from(party_->copy->buffer());
  });
  return passed;
}

bool BackgroundCollective::advance_survey() {
  Party& party = *party_;
  if (!vote_) {
    vote_.emplace(party.call, Vote::Kind::greatest, party.survey.record(), Survey::size(),
                  &party.failure);
  }
  Network* network = party.call.team().network().get();
  if (party.call.team().rank() == 0 && !admitted_) {
    vote_->done(false);
    if (!vote_->gathered() || network->admitted() >= kMostAdmitted) return false;
    ++network->admitted();
    admitted_ = true;
  }
  if (!vote_->done()) return false;
  vote_.reset();
  party.take_in_survey();
  const CollectiveRoute route = party.route();
  route.reasons.report();
  const bool together = route.way == CollectiveRoute::Way::native;
  together ? party.start_two_phase(route) : own_->start(party);
  step_ = together ? Step::two_phase : Step::own_part;
  return true;
}

bool BackgroundCollective::advance() {
  Party& party = *party_;
  party.call.poll();
  if (step_ == Step::survey) return advance_survey();
  if (step_ == Step::two_phase) {
    const Timed timed(Phase::exchange);
    const bool progress = party.two_phase->advance();
    if (!party.two_phase->finished()) return progress;
    const bool declined = party.two_phase->declined() != nullptr;
    if (declined) party.route().reasons.report();
    party.two_phase.reset();
    if (declined) own_->start(party);
    if (party.job && !party.copy) count(Path::native, party.bytes());
    step_ = Step::own_part;
  }
  if (step_ == Step::own_part) {
    // Windows are no longer held, and the own part may be waiting for the GPU.
    if (std::exchange(admitted_, false)) --party.call.team().network()->admitted();
    if (!own_->finished(party)) return false;
    vote_.emplace(party.call, Vote::Kind::greatest, &failed_, 1, &party.failure);
    step_ = Step::last_vote;
  }
  if (!vote_->done()) return false;
  vote_->check();
  outcome_.moved = party.bytes() + own_->moved();
  end();
  return true;
}

void BackgroundCollective::clean_up() noexcept {
  if (party_->copy && outcome_.failure && claim_report()) party_->file.fail_late(*outcome_.failure);
  vote_.reset();
  own_.reset();
  party_.reset();
  writing_.reset();
}

}  // namespace gpuio
