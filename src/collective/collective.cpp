#include "collective/collective.hpp"

#include "collective/delegate.hpp"
#include "layout/walk.hpp"
#include "layout/wire.hpp"
#include "support/must_allocate.hpp"
#include "support/timed.hpp"
#include "writebehind/write_behind.hpp"

namespace gpuio {
namespace {

using namespace std::chrono_literals;
using Way = CollectiveRoute::Way;

// The job's bytes within this range of the file, counted from the start of its view.
Range in_view(const Job& job, Range range) {
  const Range all = job.in_view({{}, job.valid()});
  return {all.begin + packed_below(job.places(), all, range.begin),
          all.begin + packed_below(job.places(), all, range.end)};
}

// How far beyond `from` in the file one message can describe the job's places.
Bytes reach(const Job& job, Bytes from, Bytes words) {
  const Range rest = in_view(job, {from, kNoLimit});
  Bytes size = std::min(rest.size() / words + 1, job.mean_run()) * words / 2;
  if (size >= rest.size() / 2) size = rest.size();
  while (size > 1 && needs_more_words(slice(job.places(), {rest.begin, rest.begin + size}), words))
    size /= 2;
  return size == rest.size() ? kNoLimit : job.places().offset_of(rest.begin + size);
}

}  // namespace

void Collective::Plan::merge(const Plan& other) {
  withdrawn = std::max(withdrawn, other.withdrawn);
  file_size = std::max(file_size, other.file_size);
  end = std::min(end, other.end);
}

const CollectiveRoute& Collective::run_survey() {
  self.channel.wait([&] { return survey(); }, [&] { return step_ != Step::survey; });
  if (self.survey.taken) survey_vote_->check();
  return route_;
}

Bytes Collective::run_rest() {
  self.channel.wait([&] { return step() || (two_phase_ && two_phase_->wait_for_copy()); },
                    [&] { return over(); });
  if (outcome_.failure) throw Failure(*outcome_.failure);
  return outcome_.moved;
}

void Collective::detach(const std::shared_ptr<Collective>& collective,
                        std::vector<Operation::Pointer> after) {
  Collective& call = *collective;
  Participant& self = call.self;
  call.needs_.brief = !call.copy;
  const bool surveyed = call.step_ != Step::survey;
  attempt(self.failure, [&] {
    if (!self.has_bytes()) return;
    Job& job = *self.job;
    call.copy ? job.read_from({}) : wait_for_backlog(self.file, job);
    const Route route = route_for(self.file, job, {!call.copy, true, !!call.copy, true});
    // Pieces that gain nothing from the other ranks need not wait for them.
    if (!call.copy && (!route.background || (route.apart && !surveyed)))
      return call.start_own_part();
    call.own_route_ = route;
    call.needs_.brief = route.brief;
    if (!call.copy) call.fences_ = take_fences(self.file, job);
  });
  if (!surveyed) self.describe();
  if (self.failure) self.failure->settle();
  self.manner = GPUIO_NONBLOCKING;
  call.detached_ = true;
  call.needs_.caller = !self.file.team().works_in_background();
  call.moment_ = Clock::now();
  must_allocate([&] { self.file.pending().start(collective, {true, !!call.copy}, after); });
}

bool Collective::ready() {
  if (!copy) return true;
  if (!self.file.backlog().drain_delay.lets_start(moment_, Clock::now())) return false;
  attempt(self.failure, [&] {
    if (!self.has_bytes()) return;
    if (!copy->filled()) throw Error(Cause::io, "the copy for write-behind has failed");
    self.job->read_from(copy->buffer());
  });
  return true;
}

bool Collective::advance() {
  const Timed timed(Phase::exchange);
  self.channel.poll();
  const bool progress = step();
  if (!needs_.caller || step_ < Step::plan || withdrawn_) return progress;
  stalled_ = progress ? 0s : stalled_ + time_polled();
  if (stalled_ > 1min) {
    warn_once(
        "a nonblocking collective has stalled for a minute: once every rank has tested or waited "
        "for it, each must go on doing so until it is complete");
  }
  return progress;
}

bool Collective::step() {
  static constexpr std::array kSteps{&Collective::survey,   &Collective::plan,
                                     &Collective::exchange, &Collective::own_part,
                                     &Collective::verdict,  &Collective::leave};
  for (bool progress = false;; progress = true) {
    const Step before = step_;
    if (!(this->*kSteps.at(static_cast<std::size_t>(step_)))()) return progress;
    if (step_ == before || over()) return true;
  }
}

// Where only polls move messages, a rank's record says that it has begun to poll. Until all have,
// it may withdraw, which it tells the others in the vote on the plan.
bool Collective::survey() {
  if (!survey_vote_) {
    survey_vote_.emplace(self.channel, self.survey, &self.failure);
    if (needs_.caller) plan_vote_.emplace(self.channel, plan_);
  }
  if (plan_vote_) plan_vote_->listen();
  if (plan_.withdrawn != 0) return withdraw(), true;
  if (survey_vote_->done()) return choose_route(survey_vote_->failed(), nullptr), true;
  if (!needs_.caller) return false;
  // The calls that are queued behind this one have waited for the same ranks.
  const Bytes runs = self.has_bytes() ? self.job->all().stored() / self.job->mean_run() : 0;
  if ((self.file.pending().polled_in_vain += time_polled()) < patience(runs)) return false;
  because("not two-phase: a rank has not tested or waited for the call");
  return withdraw(), true;
}

// Since the last poll. What the application does between its tests counts for little.
Clock::duration Collective::time_polled() {
  const auto now = Clock::now();
  return std::min<Clock::duration>(now - std::exchange(moment_, now), 10ms);
}

void Collective::choose_route(bool failed, const char* declined) {
  if (needs_.caller) self.file.pending().polled_in_vain = {};
  CollectiveFacts facts = self.facts();
  facts.failed = failed;
  facts.declined = declined;
  route_ = choose(facts);
  if (self.survey.taken) route_.reasons.report();
  exchanged_to_ = self.survey.span.begin;
  if (route_.way == Way::alone && plan_vote_) return withdraw();
  step_ = route_.way == Way::alone ? Step::own_part : Step::plan;
}

// No byte has been handed over, and no rank will now wait for another.
void Collective::withdraw() {
  plan_.withdrawn = 1;
  plan_vote_->answer_early();
  withdrawn_ = true;
  step_ = Step::own_part;
}

void Collective::propose() {
  File& file = self.file;
  const Team& team = file.team();
  Plan own;
  attempt(self.failure, [&] {
    if (self.survey.irregular && route_.way == Way::two_phase && self.has_bytes())
      own.end = reach(*self.job, exchanged_to_, most_words(team.size()));
    // What a rank has written before must reach the servers before any aggregator does.
    if (route_.refreshes) file.refresh(self.survey.span);
    // A client may not yet know of what another has written, and then the greatest size counts.
    if (self.direction == Direction::write ||
        (team.rank() > 0 && is_coherent(file.volume().system)))
      return;
    Descriptor* descriptor = route_.way == Way::two_phase ? file.descriptor() : nullptr;
    own.withdrawn = descriptor == nullptr && detached_ ? 1 : 0;
    if (descriptor == nullptr) {
      if (own.withdrawn == 0) own.file_size = file.mpi().get(GPUIO_SIZE);
      return;
    }
    const Bytes end = self.survey.span.end;
    own.file_size =
        route_.store.direct && descriptor->learn_that_it_reaches(end) ? end : descriptor->size();
  });
  plan_.merge(own);
  if (!plan_vote_) plan_vote_.emplace(self.channel, plan_);
  proposed_ = true;
}

// The first rank decides, since ranks that each chose for themselves could wait for each other.
bool Collective::admitted() {
  if (admitted_ || !detached_ || self.file.team().rank() != 0) return true;
  std::atomic<int>& running = self.file.team().network()->admitted();
  admitted_ = plan_vote_->gathered() && running < kMostAdmitted;
  if (admitted_) ++running;
  return admitted_;
}

void Collective::release_admission() {
  if (std::exchange(admitted_, false)) --self.file.team().network()->admitted();
}

bool Collective::plan() {
  if (route_.plans) {
    if (plan_vote_) plan_vote_->listen();
    if (plan_.withdrawn != 0 && needs_.caller) return withdraw(), true;
    if (!proposed_) {
      bool passed = true;
      attempt(self.failure, [&] { passed = have_passed(fences_); });
      if (!passed) return false;
      propose();
    }
    plan_vote_->listen();
    if (!plan_vote_->done(admitted())) return false;
    if (plan_.withdrawn != 0 && needs_.caller) return withdraw(), true;
    plan_vote_.reset();
    proposed_ = false;
    if (std::exchange(plan_.withdrawn, 0) != 0)
      return choose_route(false, "a rank cannot open the file"), true;
  }
  start_exchange();
  return true;
}

void Collective::start_exchange() {
  Range& span = self.survey.span;
  if (self.direction == Direction::read) {
    span.end = std::min(span.end, plan_.file_size);
    if (self.has_bytes()) self.job->stop_at_file_size(plan_.file_size);
  }
  step_ = Step::exchange;
  Demand demand = route_.demand;
  demand.span = {exchanged_to_, std::min(std::exchange(plan_.end, kNoLimit), span.end)};
  exchanged_to_ = demand.span.end;
  if (route_.way != Way::two_phase || demand.span.empty()) return;
  twophase::Part part;
  attempt(self.failure, [&] {
    if (!self.has_bytes()) return;
    const Job& job = *self.job;
    const Range own =
        self.survey.irregular ? in_view(job, demand.span) : job.in_view({{}, job.valid()});
    part = {&job.buffer(), slice(job.places(), own), own.begin - job.start(), job.conversion(),
            job.mover_options(std::min(kMostScratch, job.setup().hints.cb_buffer_size))};
    part.mover.one_range = route_.copies_at_once;
  });
  const twophase::TwoPhase::Terms terms{self.direction, demand, route_, detached_};
  two_phase_ = must_allocate([&] {
    return std::make_unique<twophase::TwoPhase>(
        self.channel, terms, part, [&] { return self.file.descriptor(); }, self.failure);
  });
}

bool Collective::exchange() {
  if (route_.way == Way::delegate) {
    if (!run_delegated(self, route_)) {
      step_ = Step::own_part;
      return true;
    }
    count(Path::delegate, outcome_.moved = self.bytes());
    if (!route_.refreshes || self.direction == Direction::read) return end(), true;
    // Any rank may have been one of the MPI's aggregators.
    attempt(self.failure, [&] { self.file.refresh(self.survey.span); });
    verdict_vote_.emplace(self.channel, nothing_, &self.failure);
    step_ = Step::verdict;
    return true;
  }
  if (two_phase_) {
    const bool progress = two_phase_->advance();
    if (!two_phase_->finished()) return progress;
    const char* declined = two_phase_->declined();
    two_phase_.reset();
    if (declined != nullptr) return choose_route(false, declined), true;
  }
  if (exchanged_to_ < self.survey.span.end) {
    step_ = Step::plan;
    return true;
  }
  if (self.job && !copy) count(Path::native, self.bytes());
  if (self.direction == Direction::write && !detached_) self.file.has_waited_for_a_write = true;
  outcome_.moved += self.bytes();
  self.job.reset();
  step_ = Step::own_part;
  return true;
}

void Collective::start_own_part() {
  attempt(self.failure, [&] {
    if (!self.has_bytes()) return;
    if (own_route_) {
      const auto transfer = std::make_shared<BackgroundTransfer>(self.file, *self.job, *own_route_,
                                                                 std::move(fences_));
      Engine::submit(transfer);
      own_transfer_ = transfer;
      return;
    }
    const bool returns = self.manner != GPUIO_BLOCKING;
    const Started started = defer_or_start(self.file, *self.job, {returns, returns, false, true});
    outcome_.moved = started.moved;
    own_transfer_ = started.later;
    if (own_transfer_) own_transfer_->claim_report();
  });
  self.job.reset();
}

bool Collective::own_part() {
  release_admission();
  if (self.job) start_own_part();
  if (own_transfer_) {
    if (attended()) own_transfer_->attend();
    if (!own_transfer_->complete()) return false;
    outcome_.moved = own_transfer_->outcome().moved;
    if (!self.failure) must_allocate([&] { self.failure = own_transfer_->outcome().failure; });
    own_transfer_.reset();
  }
  if (route_.verdict && !withdrawn_) {
    verdict_vote_.emplace(self.channel, nothing_, &self.failure);
    step_ = Step::verdict;
    return true;
  }
  if (self.failure && withdrawn_) self.file.pending().note_unshared(*self.failure);
  must_allocate([&] { outcome_.failure = self.failure; });
  if (!withdrawn_) return end(), true;
  set_complete();
  step_ = Step::leave;
  return true;
}

bool Collective::verdict() {
  if (!verdict_vote_->done()) return false;
  Descriptor* descriptor = route_.refreshes ? self.file.descriptor() : nullptr;
  if (descriptor != nullptr && self.direction == Direction::write)
    descriptor->drop_cached(self.survey.span);
  verdict_vote_->check();
  return end(), true;
}

// A rank that has withdrawn still takes the others' messages, and passes them on.
bool Collective::leave() {
  const bool surveyed = survey_vote_->done();
  if (!plan_vote_->done() || !surveyed) return false;
  self.file.pending().polled_in_vain = {};
  return end(), true;
}

void Collective::clean_up() noexcept {
  if (copy && outcome_.failure && claim_report()) self.file.fail_late(*outcome_.failure);
  release_admission();
  two_phase_.reset();
  fences_.clear();
  self.job.reset();
  copy.reset();
}

}  // namespace gpuio
