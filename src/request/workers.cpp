#include "request/workers.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "support/error.hpp"
#include "support/immortal.hpp"

namespace gpuio {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A second thread keeps one slow file from holding up the others. More would compete with the
// application for cores and with blocking calls for pinned memory.
constexpr std::size_t kMostThreads = 2;
constexpr Clock::duration kShortestNap = 20us;
constexpr Clock::duration kLongestNap = 500us;
constexpr Clock::duration kPatienceAtExit = 5s;

// The application's signal handlers must not run on our threads.
template <class Body>
std::thread thread_without_signals(Body body) {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<const sigset_t, decltype(restore)> restoring(&before, restore);
  return std::thread(body);
}

class Workers {
 public:
  bool take(const void* key, const std::shared_ptr<Task>& task) {
    std::unique_lock lock(mutex_);
    if (closed_) return false;
    if (threads_.size() < std::min(kMostThreads, lanes_.size() + 1 - lanes_.count(key))) hire();
    if (threads_.empty()) return false;
    // Everything that can throw comes before anything changes.
    Tasks one{task};
    std::list<const void*> turn{key};
    const auto [lane, is_new] = lanes_.try_emplace(key);
    lane->second.splice(lane->second.end(), one);
    if (is_new) turns_.splice(turns_.end(), turn);
    ++arrivals_;
    lock.unlock();
    wake_.notify_one();
    return true;
  }

  void stop() {
    std::unique_lock lock(mutex_);
    closed_ = true;
    auto threads = std::exchange(threads_, {});
    lock.unlock();
    wake_.notify_all();
    for (std::thread& thread : threads) thread.join();
  }

 private:
  using Tasks = std::list<std::shared_ptr<Task>>;

  void hire() {
    try {
      threads_.reserve(kMostThreads);
      threads_.push_back(thread_without_signals([this] { work(); }));
    } catch (const std::system_error&) {
      return;  // The threads that exist, or the caller, will do the work.
    }
    pthread_setname_np(threads_.back().native_handle(), "gpuio");
    // Registered after the driver's own handler, so it runs while the driver still works.
    if (process_.exchange(getpid()) == 0) std::atexit([] { immortal<Workers>().finish_at_exit(); });
  }

  // A process that exits without MPI_Finalize still gets the writes that it has started.
  void finish_at_exit() {
    if (process_ != getpid()) return;
    std::unique_lock lock(mutex_);
    for (auto last_run = Clock::now(); !lanes_.empty();) {
      if (running_ > 0) last_run = Clock::now();
      if (Clock::now() - last_run > kPatienceAtExit) {
        warn_once("exiting before a nonblocking transfer has run: its GPU work has not finished");
        break;
      }
      lock.unlock();
      std::this_thread::sleep_for(kLongestNap);
      lock.lock();
    }
    lock.unlock();
    stop();
  }

  void work() {
    std::unique_lock lock(mutex_);
    for (auto nap = kShortestNap; !closed_;) {
      const auto arrivals = arrivals_;
      const auto start = Clock::now();
      bool ran = false;
      for (auto left = turns_.size(); left > 0 && !turns_.empty() && !ran; --left) {
        ran = serve_next_lane(lock);
      }
      const auto woken = [&] { return closed_ || arrivals_ != arrivals; };
      if (ran) {
        nap = kShortestNap;
      } else if (turns_.empty()) {
        wake_.wait(lock, woken);
      } else {
        // However many tasks wait for the GPU, asking about them takes a fifth of a core at most.
        wake_.wait_for(lock, nap + 4 * (Clock::now() - start), [&] { return closed_; });
        nap = std::min(2 * nap, kLongestNap);
      }
    }
  }

  // Returns whether the lane had a task that was ready.
  bool serve_next_lane(std::unique_lock<std::mutex>& lock) {
    std::list<const void*> turn;
    turn.splice(turn.end(), turns_, turns_.begin());
    Tasks& tasks = lanes_.at(turn.front());
    bool ran = false;
    for (auto task = tasks.begin(); task != tasks.end() && !ran;) {
      lock.unlock();
      ran = (*task)->ready();
      if (ran) {
        ++running_;
        std::exchange(*task, nullptr)->run();
        --running_;
      }
      lock.lock();
      task = ran ? tasks.erase(task) : std::next(task);
    }
    if (tasks.empty()) {
      lanes_.erase(turn.front());
    } else {
      turns_.splice(turns_.end(), turn);
    }
    return ran;
  }

  std::atomic<pid_t> process_{0};
  std::atomic<int> running_{0};

  std::mutex mutex_;  // For the rest.
  std::condition_variable wake_;
  std::unordered_map<const void*, Tasks> lanes_;
  std::list<const void*> turns_;  // The lanes that no thread is serving.
  std::vector<std::thread> threads_;
  unsigned long long arrivals_ = 0;
  bool closed_ = false;
};

}  // namespace

bool give_to_workers(const void* lane, const std::shared_ptr<Task>& task) noexcept {
  try {
    return immortal<Workers>().take(lane, task);
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void stop_workers() { immortal<Workers>().stop(); }

}  // namespace gpuio
