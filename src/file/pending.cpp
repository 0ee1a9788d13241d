#include "file/pending.hpp"

#include <utility>

#include "support/must_allocate.hpp"

namespace gpuio {

void Pending::prune() {
  entries_.remove_if([](const Entry& entry) {
    const Operation& operation = *entry.operation;
    return operation.ended() && (!operation.outcome().failure || operation.reported());
  });
  prune_at_ = 2 * entries_.size() + 8;
}

void Pending::start(const Operation::Pointer& operation, Kind kind,
                    std::vector<Operation::Pointer> after) {
  std::list<Entry> entry{{operation, kind.deferred}};
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= prune_at_) prune();
  const Operation::Pointer newest = kind.collective ? newest_collective_.lock() : nullptr;
  if (newest && !newest->complete()) after.push_back(newest);
  Engine::submit(operation, after);
  entries_.splice(entries_.end(), entry);
  if (kind.collective) newest_collective_ = operation;
}

std::vector<Operation::Pointer> Pending::unfinished(Which which) {
  return must_allocate([&] {
    std::vector<Operation::Pointer> found;
    const std::lock_guard lock(mutex_);
    prune();
    for (const auto& [operation, deferred] : entries_) {
      if (!operation->ended() && (which == kAll || deferred == (which == kDeferred)))
        found.push_back(operation);
    }
    return found;
  });
}

void Pending::finish_each(Which which) {
  for (const Operation::Pointer& operation : unfinished(which)) operation->wait_for_end();
}

void Pending::report() {
  Operation::Pointer first;
  std::unique_lock lock(mutex_);
  for (const auto& [operation, deferred] : entries_) {
    const bool failed = operation->complete() && operation->outcome().failure;
    if (failed && operation->claim_report() && !first) first = operation;
  }
  prune();
  lock.unlock();
  if (first) throw Failure(*first->outcome().failure);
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
