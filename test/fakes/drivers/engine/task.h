// Device work as a graph: a task starts when the signals it follows are set, and in no other order.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/model.h"
#include "engine/transfer.h"

namespace softgpu {

struct Task;
using TaskPtr = std::shared_ptr<Task>;

// An error that passes from a failed copy to whatever follows it, until a wait reports it.
struct LateFault {
  int code = 0;
  bool reported = false;
};

struct Signal {
  bool set = false;
  std::shared_ptr<LateFault> fault;
  std::vector<TaskPtr> followers;

  void reset() {
    set = false;
    fault.reset();
  }
  bool has_unreported_fault() const { return fault && !fault->reported; }
  // Nothing more can be learnt from it.
  bool spent() const { return set && !has_unreported_fault(); }
  // The fault's code, or 0.
  int report() const {
    if (!fault) return 0;
    fault->reported = true;
    return fault->code;
  }
};

using SignalPtr = std::shared_ptr<Signal>;
using Signals = std::vector<SignalPtr>;

// With neither a transfer nor a callback it is a marker, which completes as soon as it may start.
struct Task {
  std::optional<Transfer> transfer;
  std::function<void()> callback;   // The application's: runs unlocked, on a thread of its own.
  std::function<void()> on_finish;  // The driver's: runs locked.
  SignalPtr event;                  // Set at completion, if there is one.
  SignalPtr turn;                   // The same, but it passes no fault on.
  Nanoseconds delay{0};             // Holds up what follows it, but not the copy engine.
  int late_code = 0;                // If not 0, nothing is written.
  bool on_caller = false;           // Run by Scheduler::run_here().
  bool may_overtake = false;        // May be run before one that was ready earlier.
  bool returned_early = false;      // From a call that looks synchronous and is not.
  bool kernel = false;              // From the control interface.

  // The scheduler's.
  SignalPtr done;
  size_t blockers = 0;
  uint64_t serial = 0;
};

}  // namespace softgpu
