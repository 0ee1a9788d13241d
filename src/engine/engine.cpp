#include "engine/engine.hpp"

#include <unistd.h>

#include <cstdlib>

#include "comm/team.hpp"
#include "store/io_queue.hpp"
#include "support/must_allocate.hpp"
#include "support/threads.hpp"

namespace gpuio {

using namespace std::chrono_literals;

struct Engine::State {
  using List = std::list<Operation::Pointer>;

  static State& get() { return immortal<State>(); }

  void work() {
    // A device and other ranks have to be asked, and the application needs the core meanwhile.
    constexpr Clock::duration kShortestNap = 20us;
    constexpr Clock::duration kLongestNap = 1ms;
    for (auto nap = kShortestNap; !stopped;) {
      const unsigned rings = Doorbell::rings();
      if (progress()) {
        nap = kShortestNap;
      } else if (unfinished > 0) {
        Doorbell::wait(rings, nap);
        nap = std::min(nap + nap / 4, kLongestNap);
      } else {
        std::unique_lock lock(mutex);
        wake.wait(lock, [&] { return stopped || unfinished > 0; });
        nap = kShortestNap;
      }
    }
  }

  bool turn() {
    bool progress = admit();
    for (auto next = running.begin(); next != running.end();) {
      Operation& operation = **next;
      const Statistics::Scope recording(operation.statistics_);
      attempt(operation.outcome_.failure, [&] { progress |= operation.advance(); });
      if (!operation.ended_ && !operation.outcome_.failure) {
        ++next;
        continue;
      }
      load -= operation.weight_;
      transfers -= operation.weight_ > 0 ? 1 : 0;
      operation.finish();
      next = running.erase(next);
      --unfinished;
      next_scan = {};
      progress = true;
    }
    if (progress) last_progress = Clock::now();
    return progress;
  }

  // The oldest that are ready come first. Those that take no share never wait for those that do.
  bool admit() {
    const auto start = Clock::now();
    {
      const std::lock_guard lock(mutex);
      if (arrived.empty() && start < next_scan) return false;
      while (!arrived.empty()) {
        List& queue = arrived.front()->weight_ > 0 ? waiting : weightless;
        queue.splice(queue.end(), arrived, arrived.begin());
      }
    }
    const std::size_t before = running.size();
    admit_from(weightless);
    admit_from(waiting);
    // However many wait for the GPU, asking about them takes a fifth of a core at most.
    next_scan = Clock::now() + 4 * (Clock::now() - start);
    return running.size() != before;
  }

  void admit_from(List& queue) {
    constexpr double kFull = 1.001;
    for (auto next = queue.begin(); next != queue.end() && load + (*next)->weight_ < kFull;) {
      Operation& operation = **next;
      bool ready = true;
      attempt(operation.outcome_.failure, [&] { ready = operation.ready(); });
      const auto place = next++;
      if (!ready) continue;
      load += operation.weight_;
      transfers += operation.weight_ > 0 ? 1 : 0;
      running.splice(running.end(), queue, place);
    }
  }

  // A process that exits without MPI_Finalize still gets the writes that it has started.
  bool finish_at_exit() {
    if (process != getpid()) return true;
    if (stopped) return unfinished == 0;
    last_progress = Clock::now();
    for (Backoff backoff; unfinished > 0; backoff.pause_unless(progress())) {
      const std::lock_guard lock(turning);
      const auto patience = running.empty() ? 5s : 30s;
      if (transfers > 0 || Clock::now() - last_progress.load() < patience) continue;
      warn_once(running.empty()
                    ? "exiting before a nonblocking transfer has run: its GPU work has not finished"
                    : "exiting before a collective has ended: another rank has not done its part");
      break;
    }
    stop();
    return unfinished == 0;
  }

  // Under the mutex.
  bool start() {
    if (!thread.joinable() && !stopped) thread = start_thread("gpuio", [this] { work(); });
    // Registered after the driver's own handler, so it runs while the driver still works.
    if (std::exchange(process, getpid()) == 0) std::atexit([] { get().finish_at_exit(); });
    return thread.joinable();
  }

  std::atomic<bool> stopped{false};
  std::atomic<int> unfinished{0};
  std::atomic<Clock::time_point> last_progress{};

  std::mutex mutex;  // For these, and for what operations say.
  std::condition_variable wake;
  List arrived;
  std::thread thread;
  pid_t process = 0;

  std::mutex turning;  // For the rest.
  List waiting;
  List weightless;
  List running;
  double load = 0;
  int transfers = 0;
  Clock::time_point next_scan;
};

void Engine::submit(const Operation::Pointer& operation,
                    const std::vector<Operation::Pointer>& after) {
  State& state = State::get();
  {
    const std::lock_guard lock(state.mutex);
    for (const Operation::Pointer& earlier : after) {
      if (!earlier || earlier->finished()) continue;
      must_allocate([&] { earlier->successors_.push_back(operation); });
      ++operation->predecessors_;
    }
    if (operation->predecessors_ == 0) must_allocate([&] { state.arrived.push_back(operation); });
    ++state.unfinished;
    state.start();
  }
  state.wake.notify_one();
  Doorbell::ring();
}

bool Engine::progress() {
  State& state = State::get();
  const std::unique_lock lock(state.turning, std::try_to_lock);
  return lock && state.turn();
}

bool Engine::has_thread() {
  const std::lock_guard lock(State::get().mutex);
  return State::get().thread.joinable();
}

bool Engine::start() {
  const std::lock_guard lock(State::get().mutex);
  return State::get().start();
}

bool Engine::finish_at_exit() { return State::get().finish_at_exit(); }

void Engine::stop() {
  State& state = State::get();
  std::unique_lock lock(state.mutex);
  state.stopped = true;
  std::thread thread = std::move(state.thread);
  lock.unlock();
  state.wake.notify_one();
  Doorbell::ring();
  if (thread.joinable()) thread.join();
  IoQueue::stop_threads();
}

void Operation::finish() noexcept {
  clean_up();
  auto& state = Engine::State::get();
  std::unique_lock lock(state.mutex);
  for (const Pointer& successor : std::exchange(successors_, {})) {
    if (--successor->predecessors_ == 0) must_allocate([&] { state.arrived.push_back(successor); });
  }
  const auto notify = std::exchange(notify_, nullptr);
  finished_ = true;
  lock.unlock();
  if (notify) notify();
  Doorbell::ring();
}

void Operation::when_finished(std::function<void()> notify) noexcept {
  std::unique_lock lock(Engine::State::get().mutex);
  if (!finished_) return notify_.swap(notify);
  lock.unlock();
  notify();
}

bool Operation::attend(bool waiting) {
  return (waiting || !Engine::has_thread()) && Engine::progress();
}

void Operation::wait() {
  for (Backoff backoff; !finished();) {
    const bool progress = attend(true);
    if (!progress) poke_mpi();
    backoff.pause_unless(progress || finished());
  }
}

}  // namespace gpuio
