#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "support/failure.hpp"
#include "support/statistics.hpp"

namespace gpuio {

struct Outcome {
  Bytes moved = 0;
  std::optional<Failure> failure;
};

// Work that goes on after the call that started it. It is complete when its caller may go on, and
// has ended when the engine has let go of it. Nearly always both happen at once.
class Operation {
 public:
  using Pointer = std::shared_ptr<Operation>;
  virtual ~Operation() = default;

  bool complete() const { return complete_; }
  bool ended() const { return ended_; }
  const Outcome& outcome() const { return outcome_; }  // Once it is complete.
  bool needs_caller() const { return needs_.caller; }

  // True for the first caller only, who then tells the application of the failure.
  bool claim_report() { return !reported_.exchange(true); }
  bool reported() const { return reported_; }

  // Calls `notify` on the thread that completes it, or now if it is complete.
  void when_complete(std::function<void()> notify) noexcept;

  // For an application's thread, which advances all operations meanwhile.
  void wait() { wait_for(complete_); }
  void wait_for_end() { wait_for(ended_); }
  // A thread waits for it, and so may as well do its work.
  void attend() { attendant_ = std::this_thread::get_id(); }

 protected:
  struct Needs {
    double weight = 0;    // The share of the engine that it takes. All that run take at most 1.
    bool caller = false;  // It calls MPI, which only the application's thread may do.
    bool brief = false;   // Waking the engine's thread would take longer than the work.
  };
  explicit Operation(Needs needs) : needs_(needs) {}

  // The engine calls these, on one thread at a time. An exception ends the work with that failure.
  virtual bool ready() { return true; }
  virtual bool advance() = 0;  // Never waits for long. Returns whether anything has happened.
  // Gives back all that it holds. Its file may be closed as soon as this has returned.
  virtual void clean_up() noexcept = 0;

  // For `advance`: the work is over, or it goes on but the outcome is final.
  void end() { over_ = true; }
  void set_complete() noexcept;
  bool over() const { return over_; }
  // Whether this thread is waiting for it, so that `advance` may block on its own copy or request.
  bool attended() const { return attendant_ == std::this_thread::get_id(); }

  Needs needs_;
  Outcome outcome_;

 private:
  friend class Engine;
  void wait_for(const std::atomic<bool>& flag);

  Statistics* statistics_ = Statistics::current();
  bool over_ = false;
  std::atomic<std::thread::id> attendant_{};
  std::atomic<bool> complete_{false};
  std::atomic<bool> ended_{false};
  std::atomic<bool> reported_{false};

  // Under the engine's mutex.
  std::function<void()> notify_;
  std::list<Pointer> place_;  // Its node of the engine's lists, until it has no predecessor.
  std::vector<Operation*> successors_;
  int predecessors_ = 0;
};

// Advances the process's operations, on one thread that starts with the first of them.
class Engine {
 public:
  // It starts when it is ready and those `after` are complete. If this throws, it never does.
  static void submit(const Operation::Pointer& operation,
                     const std::vector<Operation::Pointer>& after = {});

  // On an application's thread: advances every operation, unless another thread is doing so, and
  // the MPI's own messages. Returns whether anything has happened.
  static bool progress();

  // False if no thread could be started. Operations then advance only while someone waits.
  static bool has_thread();
  static bool start();  // The same, after trying to start one.

  // Finishes what is left as far as the GPU and other ranks allow. Returns whether that was all.
  static bool finish_at_exit();

  // Ends the threads, which must have nothing left to do.
  static void stop();

 private:
  friend class Operation;
  struct State;
};

// False in a program that uses only sessions.
bool mpi_is_initialized();

// Whether this process may call MPI from several threads at once.
bool mpi_is_threaded();

}  // namespace gpuio
