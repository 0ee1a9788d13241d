#include "writebehind/deferred_collective.hpp"

#include "collective/background_collective.hpp"
#include "layout/walk.hpp"
#include "support/must_allocate.hpp"
#include "writebehind/drain_after_close.hpp"
#include "writebehind/write_behind.hpp"

namespace gpuio {
namespace {

// Ends when the windows of one collective have been drained: on all ranks if the engines can vote,
// and otherwise on this one, which then publishes it.
class WindowsDrained final : public Operation {
 public:
  WindowsDrained(const Call& call, DrainCounters& counters)
      : Operation(0), call_(call), counters_(counters), votes_(call.team().works_in_background()) {
    call_.detach();
  }

 private:
  bool advance() override {
    if (votes_) {
      if (!vote_) vote_.emplace(call_, Vote::Kind::greatest, &nothing_, 1);
      call_.poll();
      if (!vote_->done()) return false;
    }
    counters_.publish(call_.number());
    end();
    return true;
  }
  void clean_up() noexcept override { vote_.reset(); }

  Call call_;
  DrainCounters& counters_;
  bool votes_;
  Bytes nothing_ = 0;
  std::optional<Vote> vote_;
};

// Holds the drain back while the ranks exchange their data, which needs the same cores.
class Gate final : public Operation {
 public:
  Gate() : Operation(0) {}
  void open() {
    if (!finished()) finish();
  }

 private:
  bool advance() override { return false; }
  void clean_up() noexcept override {}
};

struct Gatekeeper {
  std::shared_ptr<Gate> gate = std::make_shared<Gate>();
  ~Gatekeeper() { gate->open(); }
};

bool reaches(const Job& job, Range range) {
  if (!job.span().overlaps(range)) return false;
  if (!job.places().ascending()) return true;
  const Range all = job.in_view(job.all());
  return packed_below(job.places(), all, range.begin) < packed_below(job.places(), all, range.end);
}

// The engine must be able to move this rank's bytes alone too, and to aggregate.
Copy::Pointer reserve_whole(Party& party) {
  const Job& job = *party.job;
  const Bytes size = job.all().to.packed;
  if (party.file.descriptor() == nullptr || !Engine::start()) return nullptr;
  if (size == 0) return std::make_shared<Copy>();
  return Copy::reserve(job, size, size, party.file.team().one_node());
}

}  // namespace

void describe_deferral(Party& party) {
  Survey& survey = party.survey;
  const Range hull = party.file.backlog().hull();
  if (!hull.empty()) {
    survey.minus_deferred_begin = -hull.begin;
    survey.deferred_end = hull.end;
  }
  survey.cannot_defer = survey.cannot_hold = 1;
  attempt(party.failure, [&] {
    if (!party.job || !may_defer(party.file, *party.job)) return;
    survey.cannot_defer = 0;
    const Team& team = party.file.team();
    if (!party.nonblocking && team.one_node() && team.size() > 1) party.copy = reserve_whole(party);
    survey.cannot_hold = !party.copy;
  });
}

void clear_the_way(Party& party) {
  const Range deferred{-party.survey.minus_deferred_begin, party.survey.deferred_end};
  if (!deferred.overlaps(party.survey.span())) return;
  if (party.call.greatest<1>({reaches(*party.job, deferred) ? 1 : 0})[0] == 0) return;
  party.file.backlog().drain_with_all_ranks();
  party.call.greatest<1>({0});
}

bool can_defer_whole(const Party& party) { return party.survey.cannot_hold == 0; }

void defer_whole(Party& party) {
  attempt(party.failure, [&] {
    if (party.bytes() > 0) party.copy->fill(*party.job, party.job->all().packed());
    note_write(party.file, *party.job);
  });
  // A failed copy is the call's own failure, and not a late one.
  party.call.share(party.failure);
  count(Path::deferred, party.bytes());
  party.file.backlog().extend(party.survey.end);
  party.file.pending().owes_vote = true;
  watch_exit();
  party.nonblocking = true;
  auto later = must_allocate([&] { return std::make_unique<Party>(std::move(party)); });
  BackgroundCollective::defer(std::move(later), nullptr);
}

Operation::Pointer defer_whole_later(std::unique_ptr<Party>& party) {
  File& file = party->file;
  Operation::Pointer filling;
  attempt(party->failure, [&] {
    if (party->bytes() == 0 || !may_defer(file, *party->job)) return;
    Copy::Pointer copy = reserve_whole(*party);
    if (copy) filling = Copy::fill_later(copy, file, *party->job);
    party->copy = std::move(copy);
  });
  if (!filling) return nullptr;
  count(Path::deferred, party->bytes());
  file.backlog().extend(party->job->span().end);
  watch_exit();
  file.pending().add(filling, {});
  BackgroundCollective::defer(std::move(party), filling);
  Engine::submit(filling);
  return filling;
}

bool start_deferring_windows(Party& party) {
  File& file = party.file;
  if (party.survey.cannot_defer != 0) return false;
  if (!file.team().works_in_background() && !file.backlog().counters().open(party.call)) {
    because("not deferred: the MPI cannot make a window, by which ranks see the drain");
    return false;
  }
  file.pending().owes_vote = true;
  must_allocate([&] {
    party.two_phase->storing().defer = [&file, keeper = std::make_shared<Gatekeeper>()](
                                           Range run, const std::byte* data) {
      // Windows that find no room are written in the call, and have the link to themselves.
      return Engine::start() &&
             defer_window(file, Job::of_bytes(*file.setup(), run, data), keeper->gate);
    };
  });
  return true;
}

void finish_deferring_windows(Party& party) {
  Backlog& backlog = party.file.backlog();
  party.two_phase->storing().defer = nullptr;
  const Range span = party.survey.span();
  const Operation::Pointer drained = must_allocate(
      [&] { return std::make_shared<WindowsDrained>(party.call, backlog.counters()); });
  std::vector<Operation::Pointer> after = backlog.enter(drained, span);
  must_allocate([&] { after.push_back(backlog.last_collective); });
  backlog.last_collective = drained;
  backlog.extend(span.end);
  if (!party.file.team().works_in_background() && party.job) {
    must_allocate([&] {
      backlog.counters().note(party.call.number(), party.job->span(),
                              party.two_phase->aggregating_ranks());
    });
  }
  party.file.pending().add(drained, {false, false, true});
  Engine::submit(drained, after);
}

}  // namespace gpuio
