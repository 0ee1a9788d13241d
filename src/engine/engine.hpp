#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "support/failure.hpp"
#include "support/statistics.hpp"

namespace gpuio {

struct Outcome {
  Bytes moved = 0;
  std::optional<Failure> failure;
};

// Work that goes on after the call that started it.
class Operation {
 public:
  using Pointer = std::shared_ptr<Operation>;
  virtual ~Operation() = default;

  bool finished() const { return finished_; }
  const Outcome& outcome() const { return outcome_; }  // Once it is finished.

  // True for the first caller only, who then tells the application of the failure.
  bool claim_report() { return !reported_.exchange(true); }
  bool reported() const { return reported_; }

  // Calls `notify` on the thread that finishes it, or now if it is finished.
  void when_finished(std::function<void()> notify) noexcept;

  // On an application's thread that asks about it. That may call MPI, and is `waiting` if it will
  // ask until it is finished. Returns whether anything has happened.
  virtual bool attend(bool waiting);

  // Attends until it is finished.
  void wait();

 protected:
  // The share of the engine that it takes once it runs. All that run take at most 1.
  explicit Operation(double weight) : weight_(weight) {}

  // The engine calls these, on one thread at a time. An exception ends the work with that failure.
  virtual bool ready() { return true; }
  virtual bool advance() = 0;  // Never waits for long. Returns whether anything has happened.
  // Gives back all that it holds. Its file may be closed as soon as this has returned.
  virtual void clean_up() noexcept = 0;

  // For `advance` to say that it is over.
  void end() { ended_ = true; }
  // For an operation that is not the engine's to finish.
  void finish() noexcept;

  Outcome outcome_;

 private:
  friend class Engine;

  double weight_;
  Statistics* statistics_ = Statistics::current();
  bool ended_ = false;
  std::atomic<bool> finished_{false};
  std::atomic<bool> reported_{false};

  // Under the engine's mutex.
  std::function<void()> notify_;
  std::vector<Pointer> successors_;
  int predecessors_ = 0;
};

// Advances the process's operations, on one thread that starts with the first of them.
class Engine {
 public:
  // It starts when it is ready and those `after` have finished. Never throws.
  static void submit(const Operation::Pointer& operation,
                     const std::vector<Operation::Pointer>& after = {});

  // Does a turn of the thread's work, unless another thread is doing one.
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

}  // namespace gpuio
