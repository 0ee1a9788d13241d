#include "writebehind/closing.hpp"

#include "policy/route.hpp"
#include "support/must_allocate.hpp"
#include "support/timeline.hpp"
#include "writebehind/drain_after_close.hpp"

namespace gpuio {
namespace {

struct Readiness {
  void merge(const Readiness& other) {
    first_bytes |= other.first_bytes;
    deferred = deferred || other.deferred;
    unable = unable || other.unable;
  }
  FirstBlock::Mask first_bytes = 0;
  bool deferred = false;
  bool unable = false;
};

const char* why_wait(File& file, const Readiness& all) {
  const Team& team = file.team();
  if (!file.after_close.fresh)
    return "the close waits: the file was neither empty at its open nor truncated to zero";
  if (team.isolated() || !team.works_in_background())
    return "the close waits: between nodes, draining after it needs GPUIO_WRITE_BEHIND to be set";
  if (file.volume().system == FileSystem::cached && !team.one_node())
    return "the close waits: on this file system, nodes do not see each other's writes";
  // Another handle may be writing them.
  if (all.first_bytes != ~FirstBlock::Mask{0})
    return "the close waits: the file's first 64 bytes were not written through this handle";
  return all.unable ? "the close waits: a rank has failed, lacks a resource or asks it to"
                    : nullptr;
}

}  // namespace

Closing::Closing(const std::shared_ptr<File>& file, int failures)
    : Operation(Needs()), file_(file), channel_(file->team()), failures_(failures) {}

std::shared_ptr<Closing> Closing::prepare(const std::shared_ptr<File>& file) {
  if (!file->after_close.asked) return nullptr;
  Backlog& backlog = file->backlog();
  backlog.seal();
  file->pending().finish_each(Pending::kNotDeferred);
  auto closing = must_allocate([&] { return std::make_shared<Closing>(file, backlog.failures()); });
  Readiness all{file->after_close.first_bytes, !backlog.hull().empty(), true};
  std::optional<Failure> ignored;  // The close then waits.
  attempt(ignored, [&] {
    if (file->after_close.refused || backlog.has_untold_failure() || !Engine::start()) return;
    file->setup();
    Descriptor* descriptor = file->descriptor();
    all.unable = descriptor == nullptr || !descriptor->outlive_mpi() ||
                 !closing->mark_.emplace(file->identity()).held();
  });
  // This also keeps every rank here until all have their marks, which a later open looks for.
  Vote(closing->channel_, all).wait();
  if (!all.deferred) return nullptr;
  if (const char* why = why_wait(*file, all)) return because(why), nullptr;
  closing->post_notice();
  return closing;
}

void Closing::move_first_bytes(Direction direction, Range range, std::byte* data) const {
  Descriptor& descriptor = *file_->descriptor();
  std::optional<RangeLock> lock;
  if (posix_options({descriptor.file_system(), {}}).locks)
    lock.emplace(descriptor, direction, range);
  descriptor.transfer_unguarded(direction, range.begin, data + range.begin, range.size());
}

void Closing::post_notice() {
  file_->descriptor()->first_block().hold();
  channel_.greatest(0);
  std::optional<Failure> failure;
  attempt(failure, [&] {
    if (file_->team().rank() != 0) return;
    constexpr Range kAll{0, FirstBlock::kSize};
    move_first_bytes(Direction::read, kAll, stored_.bytes.data());
    stored_.known = FirstBlock::mask_of(kAll);
    auto notice = stored_.bytes;
    std::memcpy(notice.data(), kIncomplete.data(), notice.size());
    move_first_bytes(Direction::write, kAll, notice.data());
  });
  has_notice_ = channel_.greatest(failure ? 1 : 0) == 0;
}

void Closing::flush() {
  file_->descriptor()->check_as_if_closing();
  held_ = file_->descriptor()->first_block().held();
  file_->backlog().check();
  // gpuio_flush has taken the cause.
  if (file_->backlog().failures() != failures_)
    throw Error(Cause::io, "a deferred write has failed");
}

void Closing::finish() {
  stored_.merge(held_);
  for (Range run; file_->team().rank() == 0 && run.end < FirstBlock::kSize; ++run.end) {
    for (run.begin = run.end; stored_.knows(run.end);) ++run.end;
    if (!run.empty()) move_first_bytes(Direction::write, run, stored_.bytes.data());
  }
  file_->close();
}

// The file system may take long, so the work is not the engine's own.
bool Closing::has_run(void (Closing::*work)()) {
  bool over = true;
  attempt(failure_, [&] {
    if (!work_)
      work_.emplace(1, [=](const Slot& /*slot*/) { return (this->*work)(), 0; }).start(slot_);
    over = work_->done(slot_);
  });
  if (over) work_.reset();
  return over;
}

bool Closing::advance() {
  channel_.poll();
  switch (step_) {
    case Step::flush:
      if (!has_run(&Closing::flush)) return false;
      vote_.emplace(channel_, held_, &failure_);
      step_ = Step::gather;
      return true;
    case Step::gather:
      if (!vote_->done()) return false;
      attempt(failure_, [&] { vote_->check(); });
      step_ = Step::finish;
      return true;
    case Step::finish:
      if (!has_run(&Closing::finish)) return false;
      vote_.emplace(channel_, nothing_, &failure_);
      step_ = Step::verdict;
      return true;
    case Step::verdict:
      if (!vote_->done()) return false;
      attempt(failure_, [&] { vote_->check(); });
      outcome_.failure = std::move(failure_);
      if (file_->report_form() == Report::none) return end(), true;
      vote_.emplace(channel_, sum_.emplace(SumOfTotals{file_->totals()}));
      step_ = Step::sum;
      return true;
    case Step::sum:
      if (!vote_->done()) return false;
      if (file_->team().rank() == 0)
        print_totals(file_->identity().name, file_->team().size(), sum_->totals,
                     file_->report_form());
      return end(), true;
  }
  return false;
}

void Closing::clean_up() noexcept {
  work_.reset();
  if (outcome_.failure) {
    if (has_notice_) print_loss(*outcome_.failure);
    file_->fail_late(*outcome_.failure);
  }
  timeline::flush();
  file_.reset();
  mark_.reset();
}

}  // namespace gpuio
