#include "file/backlog.hpp"

#include <algorithm>
#include <utility>

#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio {
namespace {

// They outlive their files, so that the end of the job can tell of them.
struct Failures {
  std::mutex mutex;
  std::list<std::pair<Backlog*, Failure>> untold;
};

}  // namespace

Backlog::~Backlog() {
  if (!failed_) return;
  auto& failures = immortal<Failures>();
  const std::lock_guard lock(failures.mutex);
  for (auto& [owner, failure] : failures.untold) {
    if (owner == this) owner = nullptr;
  }
}

Backlog::Entries::iterator Backlog::first_reaching(Bytes offset) {
  const auto after = entries_.upper_bound(offset);
  return after != entries_.begin() && std::prev(after)->second.end > offset ? std::prev(after)
                                                                            : after;
}

void Backlog::prune() {
  for (auto entry = entries_.begin(); entry != entries_.end();)
    entry = entry->second.write->complete() ? entries_.erase(entry) : std::next(entry);
  prune_at_ = 2 * entries_.size() + 8;
}

// The new entry stands for those that it overlaps too, since it finishes after them.
std::vector<Operation::Pointer> Backlog::enter(const Operation::Pointer& write, Range range,
                                               std::shared_ptr<Appendable> open) {
  std::vector<Operation::Pointer> earlier;
  if (range.empty()) return earlier;
  // In one step with the entry, or a later write could be appended to one that comes before this.
  std::unique_lock lock(mutex_);
  open_.swap(open);
  if (entries_.size() >= prune_at_) prune();
  Range all = range;
  for (auto entry = first_reaching(range.begin);
       entry != entries_.end() && entry->first < range.end; entry = entries_.erase(entry)) {
    if (entry->second.write->complete()) continue;
    must_allocate([&] { earlier.push_back(entry->second.write); });
    all = all.hull({entry->first, entry->second.end});
  }
  must_allocate([&] { entries_.emplace(all.begin, Entry{all.end, write}); });
  lock.unlock();
  if (open) open->seal();
  return earlier;
}

void Backlog::wait_for(Range range) {
  while (!range.empty()) {
    std::unique_lock lock(mutex_);
    const auto found = first_reaching(range.begin);
    if (found == entries_.end() || found->first >= range.end) return;
    const Entry entry = found->second;
    lock.unlock();
    if (!entry.write->complete()) hurry();
    entry.write->wait();
    range.begin = entry.end;
  }
}

Range Backlog::hull() {
  const std::lock_guard lock(mutex_);
  const auto finished = [](Entries::iterator entry) { return entry->second.write->complete(); };
  while (!entries_.empty() && finished(entries_.begin())) entries_.erase(entries_.begin());
  while (!entries_.empty() && finished(std::prev(entries_.end())))
    entries_.erase(std::prev(entries_.end()));
  if (entries_.empty()) return {};
  return {entries_.begin()->first, std::min<Bytes>(entries_.rbegin()->second.end, end_)};
}

void Backlog::extend(Bytes end) {
  const std::lock_guard lock(mutex_);
  end_ = std::max<Bytes>(end_, end);
}

std::shared_ptr<Appendable> Backlog::open_write() {
  const std::lock_guard lock(mutex_);
  return open_;
}

void Backlog::seal() {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Appendable> open = std::exchange(open_, nullptr);
  lock.unlock();
  if (open) open->seal();
}

void Backlog::fail(const Failure& failure) {
  auto& failures = immortal<Failures>();
  const std::lock_guard lock(failures.mutex);
  ++failures_;
  if (!failed_.exchange(true)) must_allocate([&] { failures.untold.emplace_back(this, failure); });
}

void Backlog::check() {
  if (!failed_) return;
  auto& failures = immortal<Failures>();
  const std::lock_guard lock(failures.mutex);
  const auto own = std::find_if(failures.untold.begin(), failures.untold.end(),
                                [&](const auto& entry) { return entry.first == this; });
  failed_ = false;
  if (own == failures.untold.end()) return;
  Failure failure = std::move(own->second);
  failures.untold.erase(own);
  throw Failure(std::move(failure));
}

std::vector<Failure> Backlog::take_all_failures() {
  auto& failures = immortal<Failures>();
  const std::lock_guard lock(failures.mutex);
  std::vector<Failure> all;
  must_allocate([&] { all.reserve(failures.untold.size()); });
  for (auto& [owner, failure] : failures.untold) {
    all.push_back(std::move(failure));
    if (owner != nullptr) owner->failed_ = false;
  }
  failures.untold.clear();
  return all;
}

}  // namespace gpuio
