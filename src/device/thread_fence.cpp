#include "device/thread_fence.hpp"

#include <condition_variable>
#include <map>
#include <thread>

#include "support/immortal.hpp"

namespace gpuio {

// One wait, for all the fences that were made before it began.
struct ThreadFence::Round {
  std::function<void()> wait;
  std::exception_ptr failure;
  bool over = false;
};

namespace {

struct Waiting {
  std::mutex mutex;
  std::condition_variable round_over;
  // A key is here while its thread runs, with the round that has not begun, if there is one.
  std::map<std::uintptr_t, std::shared_ptr<ThreadFence::Round>> next;
};

void run_rounds(std::uintptr_t key) {
  auto& waiting = immortal<Waiting>();
  std::unique_lock lock(waiting.mutex);
  while (const auto round = std::move(waiting.next.at(key))) {
    lock.unlock();
    try {
      round->wait();
    } catch (...) {
      round->failure = std::current_exception();
    }
    lock.lock();
    round->over = true;
    waiting.round_over.notify_all();
  }
  waiting.next.erase(key);
}

}  // namespace

void ThreadFence::add(std::uintptr_t key, std::function<void()> wait) {
  rounds_.reserve(rounds_.size() + 1);
  auto round = std::make_shared<Round>(Round{std::move(wait), nullptr});

  auto& waiting = immortal<Waiting>();
  std::unique_lock lock(waiting.mutex);
  const auto [entry, is_new] = waiting.next.try_emplace(key);
  if (!entry->second) entry->second = std::move(round);
  rounds_.push_back(entry->second);
  lock.unlock();
  if (!is_new) return;
  try {
    std::thread(run_rounds, key).detach();
  } catch (const std::exception&) {
    run_rounds(key);
  }
}

bool ThreadFence::passed() {
  const std::lock_guard lock(immortal<Waiting>().mutex);
  return std::all_of(rounds_.begin(), rounds_.end(), [](const auto& round) {
    if (round->over && round->failure) std::rethrow_exception(round->failure);
    return round->over;
  });
}

void ThreadFence::wait() {
  auto& waiting = immortal<Waiting>();
  std::unique_lock lock(waiting.mutex);
  for (const auto& round : rounds_) {
    waiting.round_over.wait(lock, [&] { return round->over; });
    if (round->failure) std::rethrow_exception(round->failure);
  }
}

}  // namespace gpuio
