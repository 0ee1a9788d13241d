#include "engine/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

namespace softgpu {
namespace {

thread_local bool running_callback = false;

void inherit_fault(Signal& heir, const Signal& from) {
  if (from.has_unreported_fault() && !heir.has_unreported_fault()) heir.fault = from.fault;
}

}  // namespace

bool Scheduler::in_callback() { return running_callback; }

TaskPtr Scheduler::submit(Task work, const Signals& after) {
  auto task = std::make_shared<Task>(std::move(work));
  task->done = std::make_shared<Signal>();
  task->serial = ++last_serial_;
  if (task->kernel) ++pending_kernels_;
  for (const SignalPtr& signal : after) {
    if (signal->set) {
      inherit_fault(*task->done, *signal);
    } else {
      signal->followers.push_back(task);
      ++task->blockers;
    }
  }
  if (task->blockers == 0) unblock(task);
  complete_finished();
  return task;
}

void Scheduler::unblock(TaskPtr task) {
  if (task->on_caller) return;
  if (task->returned_early) ++unsettled_;
  if (task->callback) {
    enqueue(callbacks_, std::move(task));
  } else if (task->transfer) {
    enqueue(copies_, std::move(task));
  } else {
    finished_.push_back(std::move(task));
  }
}

void Scheduler::enqueue(Lane& lane, TaskPtr task) {
  const bool released = task->kernel && task->serial <= released_serial_;
  if (sticky_ != 0) {
    finished_.push_back(std::move(task));
    return;
  }
  if (task->delay.count() > 0 && !released) {
    const auto due = deadline_after(task->delay);
    lane.delayed.emplace(due, std::move(task));
  } else {
    // Swapping only pairs exposes a missing barrier and starves nothing.
    overtook_ = task->may_overtake && !lane.ready.empty() && !overtook_;
    lane.ready.insert(lane.ready.end() - (overtook_ ? 1 : 0), std::move(task));
  }
  if (!lane.started) {
    std::thread([this, &lane] { serve(lane); }).detach();
    lane.started = true;
  }
  lane.bell.ring();
}

void Scheduler::notify_followers(Signal& signal) {
  signal.set = true;
  for (TaskPtr& follower : std::exchange(signal.followers, {})) {
    inherit_fault(*follower->done, signal);
    if (--follower->blockers == 0) unblock(std::move(follower));
  }
  progress_.ring();
}

// A loop, since a chain of markers can be deeper than the stack.
void Scheduler::complete_finished() {
  while (!finished_.empty()) {
    const TaskPtr task = std::move(finished_.back());
    finished_.pop_back();
    task->transfer.reset();
    if (task->kernel) --pending_kernels_;
    if (task->returned_early) --unsettled_;
    if (task->on_finish) task->on_finish();
    notify_followers(*task->done);
    if (task->turn) notify_followers(*task->turn);
    if (task->event) {
      task->event->fault = task->done->fault;
      notify_followers(*task->event);
    }
  }
}

void Scheduler::set(Signal& signal) {
  notify_followers(signal);
  complete_finished();
}

void Scheduler::execute(const TaskPtr& task) {
  if (task->late_code != 0) {
    task->done->fault = std::make_shared<LateFault>(LateFault{task->late_code});
  } else if (sticky_ == 0 && task->transfer) {
    const Transfer& transfer = *task->transfer;
    watch_.note(transfer);
    const Unlock unlock(mutex_);
    const auto end = Clock::now() + copy_duration(transfer.shape.bytes(), transfer.shape.rows());
    transfer.run();
    if (transfer.is_copy()) pass_time_until(end);
  } else if (sticky_ == 0 && !task->done->has_unreported_fault()) {
    const Unlock unlock(mutex_);
    running_callback = true;
    task->callback();
    running_callback = false;
  }
  finished_.push_back(task);
  complete_finished();
}

void Scheduler::serve(Lane& lane) {
  sigset_t all;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  const Lock lock(mutex_);
  for (;;) {
    while (!lane.delayed.empty() && lane.delayed.begin()->first <= Clock::now()) {
      lane.ready.push_back(std::move(lane.delayed.begin()->second));
      lane.delayed.erase(lane.delayed.begin());
    }
    if (lane.ready.empty()) {
      lane.bell.wait(mutex_, lane.delayed.empty() ? kNever : lane.delayed.begin()->first);
      continue;
    }
    const TaskPtr task = std::move(lane.ready.front());
    lane.ready.pop_front();
    execute(task);
  }
}

void Scheduler::run_here(const TaskPtr& task) {
  while (task->blockers > 0) progress_.wait(mutex_, kNever);
  execute(task);
}

bool Scheduler::wait(const Signals& signals, Clock::time_point deadline) {
  for (const SignalPtr& signal : signals) {
    while (!signal->set) {
      if (Clock::now() >= deadline) return false;
      progress_.wait(mutex_, deadline);
    }
  }
  return true;
}

void Scheduler::settle() {
  while (unsettled_ > 0) progress_.wait(mutex_, kNever);
}

void Scheduler::release_kernels() {
  released_serial_ = last_serial_;
  for (auto it = copies_.delayed.begin(); it != copies_.delayed.end();) {
    if (it->second->kernel) {
      copies_.ready.push_back(std::move(it->second));
      it = copies_.delayed.erase(it);
    } else {
      ++it;
    }
  }
  copies_.bell.ring();
}

void Scheduler::set_sticky(int code) {
  sticky_ = code;
  if (code == 0) return;
  for (Lane* lane : {&copies_, &callbacks_}) {
    for (TaskPtr& task : std::exchange(lane->ready, {})) finished_.push_back(std::move(task));
    for (auto& [due, task] : std::exchange(lane->delayed, {})) finished_.push_back(std::move(task));
  }
  complete_finished();
}

}  // namespace softgpu
