#pragma once

#include <deque>
#include <map>

#include "engine/sync.h"
#include "engine/task.h"
#include "engine/watch.h"

namespace softgpu {

// Runs tasks. Every member needs the mutex held; those that wait release it meanwhile.
class Scheduler {
 public:
  Scheduler(Mutex& mutex, Watch& watch) : mutex_(mutex), watch_(watch) {}

  TaskPtr submit(Task work, const Signals& after);
  // Waits for the turn of a task submitted with on_caller, and runs it.
  void run_here(const TaskPtr& task);
  void set(Signal& signal);

  // False if the deadline came first.
  bool wait(const Signals& signals, Clock::time_point deadline = kNever);
  // Waits for runnable work that returned early, which a test takes to be finished.
  void settle();

  void release_kernels();
  uint64_t pending_kernels() const { return pending_kernels_; }

  // While the code is not 0, tasks complete without running.
  void set_sticky(int code);
  int sticky() const { return sticky_; }
  static bool in_callback();

 private:
  // A queue with a thread, which its first task starts.
  struct Lane {
    std::deque<TaskPtr> ready;
    std::multimap<Clock::time_point, TaskPtr> delayed;
    Bell bell;
    bool started = false;
  };

  void unblock(TaskPtr task);
  void enqueue(Lane& lane, TaskPtr task);
  void notify_followers(Signal& signal);
  void complete_finished();
  void execute(const TaskPtr& task);
  [[noreturn]] void serve(Lane& lane);

  Mutex& mutex_;
  Watch& watch_;
  Lane copies_;
  Lane callbacks_;
  Bell progress_;
  std::vector<TaskPtr> finished_;
  uint64_t last_serial_ = 0;
  uint64_t released_serial_ = 0;
  uint64_t pending_kernels_ = 0;
  uint64_t unsettled_ = 0;
  bool overtook_ = false;
  int sticky_ = 0;
};

}  // namespace softgpu
