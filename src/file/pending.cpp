#include "file/pending.hpp"

#include <algorithm>

#include "support/must_allocate.hpp"
#include "support/threads.hpp"

namespace gpuio {

Pending::Writing::Writing(Pending& pending) : pending_(pending) {
  ++pending.writes_;
  ++all_writes_;
}

Pending::Writing::~Writing() {
  --all_writes_;
  --pending_.writes_;
}

void Pending::prune() {
  entries_.remove_if([](const Entry& entry) {
    const Operation& operation = *entry.operation;
    return operation.finished() && (!operation.outcome().failure || operation.reported());
  });
  while (!collectives_.empty() && collectives_.front()->finished()) collectives_.pop_front();
  prune_at_ = 2 * entries_.size() + 8;
}

void Pending::add(const Operation::Pointer& operation, Kind kind) {
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= prune_at_) prune();
  must_allocate([&] { entries_.push_back({operation, kind}); });
  if (kind.collective) must_allocate([&] { collectives_.push_back(operation); });
}

Operation::Pointer Pending::oldest_collective() {
  const std::lock_guard lock(mutex_);
  while (!collectives_.empty() && collectives_.front()->finished()) collectives_.pop_front();
  return collectives_.empty() ? nullptr : collectives_.front();
}

Operation::Pointer Pending::newest_collective() {
  const std::lock_guard lock(mutex_);
  return collectives_.empty() || collectives_.back()->finished() ? nullptr : collectives_.back();
}

std::vector<Operation::Pointer> Pending::unfinished(FunctionRef<bool(Kind)> wanted) {
  return must_allocate([&] {
    std::vector<Operation::Pointer> found;
    const std::lock_guard lock(mutex_);
    prune();
    for (const Entry& entry : entries_) {
      if (!entry.operation->finished() && wanted(entry.kind)) found.push_back(entry.operation);
    }
    return found;
  });
}

void Pending::wait_for(FunctionRef<bool(Kind)> wanted) {
  for (const Operation::Pointer& operation : unfinished(wanted)) operation->wait();
}

void Pending::finish_collectives() {
  if (!oldest_collective()) return;
  ++coming_;
  wait_for([](Kind kind) { return kind.collective && !kind.deferred; });
  --coming_;
}

void Pending::finish_each() {
  wait_for([](Kind) { return true; });
}

void Pending::finish_nonblocking_writes() {
  if (has_writes()) wait_for([](Kind kind) { return kind.writes && !kind.deferred; });
}

void Pending::report() {
  Operation::Pointer first;
  std::unique_lock lock(mutex_);
  for (const auto& [operation, kind] : entries_) {
    const bool failed = operation->finished() && operation->outcome().failure;
    if (failed && operation->claim_report() && !first) first = operation;
  }
  prune();
  lock.unlock();
  if (first) throw Failure(*first->outcome().failure);
}

void Pending::keep(std::unique_ptr<Meeting> left) {
  const std::lock_guard lock(mutex_);
  while (!meetings_.empty() && meetings_.front()->cleared()) meetings_.pop_front();
  must_allocate([&] { meetings_.push_back(std::move(left)); });
}

void Pending::clear_meetings() {
  const std::lock_guard lock(mutex_);
  for (Backoff backoff; !meetings_.empty();) {
    const bool cleared = meetings_.front()->cleared();
    if (cleared) meetings_.pop_front();
    backoff.pause_unless(cleared);
  }
}

void Pending::note_unshared(const Failure& failure) {
  const std::lock_guard lock(mutex_);
  if (!unshared_) must_allocate([&] { unshared_.emplace(failure); });
}

std::optional<Failure> Pending::take_unshared() {
  const std::lock_guard lock(mutex_);
  return std::exchange(unshared_, std::nullopt);
}

}  // namespace gpuio
