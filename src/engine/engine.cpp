#include "engine/engine.hpp"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "store/io_queue.hpp"
#include "support/threads.hpp"

namespace gpuio {

using namespace std::chrono_literals;

struct Engine::State {
  using List = std::list<Operation::Pointer>;

  static State& get() { return immortal<State>(); }

  // A device and other ranks have to be asked, and the application needs the core meanwhile. The
  // thread stays awake for a while after its last work, so that a brief operation need not wake it.
  void work() {
    constexpr Clock::duration kShortestNap = 20us;
    constexpr Clock::duration kLongestNap = 1ms;
    constexpr Clock::duration kAwake = 50ms;
    for (auto nap = kShortestNap; !stopped;) {
      const unsigned rings = Doorbell::rings();
      if (waiters == 0 && turn(false)) {
        nap = kShortestNap;
      } else if (unfinished > 0 || Clock::now() - last_progress.load() < kAwake) {
        Doorbell::wait(rings, unfinished > 0 && waiters == 0 ? nap : kLongestNap);
        nap = std::min(nap + nap / 4, kLongestNap);
      } else {
        std::unique_lock lock(mutex);
        wake.wait(lock, [&] { return stopped || unfinished > 0; });
        nap = kShortestNap;
      }
    }
  }

  static bool advance(Operation& operation) {
    try {
      return operation.over_ || operation.advance();
    } catch (...) {
      if (!operation.complete_) operation.outcome_.failure = Failure::from_current_exception();
      return operation.over_ = true;
    }
  }

  bool turn(bool by_caller) {
    if (unfinished == 0) return false;
    const std::unique_lock lock(turning, std::try_to_lock);
    if (!lock) return false;
    bool progress = admit();
    for (auto next = running.begin(); next != running.end();) {
      Operation& operation = **next;
      const Statistics::Scope recording(operation.statistics_);
      if (by_caller || !operation.needs_.caller) progress |= advance(operation);
      if (!operation.over_) {
        ++next;
        continue;
      }
      load -= operation.needs_.weight;
      transfers -= operation.needs_.weight > 0 ? 1 : 0;
      operation.clean_up();
      operation.set_complete();
      operation.ended_ = true;
      next = running.erase(next);
      --unfinished;
      next_scan = {};
      if (!by_caller) Doorbell::ring();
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
        List& queue = arrived.front()->needs_.weight > 0 ? waiting : weightless;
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
    for (auto next = queue.begin(); next != queue.end() && load + (*next)->needs_.weight < kFull;) {
      Operation& operation = **next;
      bool ready = true;
      attempt(operation.outcome_.failure, [&] { ready = operation.ready(); });
      const auto place = next++;
      if (!ready) continue;
      operation.over_ = operation.outcome_.failure.has_value();
      load += operation.needs_.weight;
      transfers += operation.needs_.weight > 0 ? 1 : 0;
      running.splice(running.end(), queue, place);
    }
  }

  // A process that exits without MPI_Finalize still gets the writes that it has started.
  bool finish_at_exit() {
    if (process != getpid()) return true;
    if (stopped) return unfinished == 0;
    last_progress = Clock::now();
    for (Backoff backoff; unfinished > 0; backoff.pause_unless(turn(true))) {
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
  std::atomic<int> waiters{0};  // They make the turns meanwhile.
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
  std::list<Operation::Pointer> place{operation};
  const auto holds_up = [](const Operation::Pointer& earlier) {
    return earlier && !earlier->complete();
  };
  {
    const std::lock_guard lock(state.mutex);
    for (const Operation::Pointer& earlier : after) {
      auto* successors = holds_up(earlier) ? &earlier->successors_ : nullptr;
      if (successors != nullptr && successors->capacity() < successors->size() + after.size())
        successors->reserve(2 * successors->size() + after.size());
    }
    for (const Operation::Pointer& earlier : after) {
      if (!holds_up(earlier)) continue;
      earlier->successors_.push_back(operation.get());
      ++operation->predecessors_;
    }
    auto& list = operation->predecessors_ == 0 ? state.arrived : operation->place_;
    list.splice(list.end(), place);
    ++state.unfinished;
    state.start();
  }
  state.wake.notify_one();
  if (!operation->needs_.brief && !operation->needs_.caller) Doorbell::ring();
}

bool Engine::progress() {
  if (State::get().turn(true)) return true;
  // MPI_Wait only polls a generalized request, and a rank that we wait for may wait for a message.
  constexpr int kUnusedTag = 32767;
  int found = 0;
  if (mpi_is_initialized())
    PMPI_Iprobe(MPI_ANY_SOURCE, kUnusedTag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  return false;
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

void Operation::set_complete() noexcept {
  auto& state = Engine::State::get();
  std::unique_lock lock(state.mutex);
  for (Operation* successor : std::exchange(successors_, {})) {
    if (--successor->predecessors_ == 0)
      state.arrived.splice(state.arrived.end(), successor->place_);
  }
  const auto notify = std::exchange(notify_, nullptr);
  complete_ = true;
  lock.unlock();
  if (notify) notify();
}

void Operation::when_complete(std::function<void()> notify) noexcept {
  std::unique_lock lock(Engine::State::get().mutex);
  if (!complete_) return notify_.swap(notify);
  lock.unlock();
  notify();
}

void Operation::wait_for(const std::atomic<bool>& flag) {
  if (flag) return;
  attend();
  std::atomic<int>& waiters = Engine::State::get().waiters;
  ++waiters;
  for (Backoff backoff; !flag;) {
    const bool progress = Engine::State::get().turn(true) || flag;
    if (progress || !backoff.spin()) backoff.pause_unless(progress || Engine::progress());
  }
  --waiters;
}

bool mpi_is_initialized() {
  int initialized = 0;
  int finalized = 0;
  PMPI_Initialized(&initialized);
  PMPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

bool mpi_is_threaded() {
  int level = MPI_THREAD_SINGLE;
  if (mpi_is_initialized()) PMPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

}  // namespace gpuio
