#include "engine/call.h"

#include <iostream>
#include <utility>

namespace softgpu {
namespace {

thread_local const char* current_symbol = "";
thread_local int current_late_code = 0;

}  // namespace

void note_violation(const char* rule) {
  ++engine().counters.violations;
  engine().last_violation = std::string(current_symbol) + ": " + rule;
  static const bool verbose = environment_number("SOFTGPU_VERBOSE", 0) != 0;
  if (verbose) std::cerr << "softgpu: " + engine().last_violation + "\n";
}

void refuse(int code, const char* rule) {
  note_violation(rule);
  throw Refusal{code};
}

int admit(const char* symbol, CallType type) {
  Engine& state = engine();
  current_symbol = symbol;
  current_late_code = 0;
  ++state.counters.calls;
  ++state.calls_by_symbol[symbol];
  if (state.scheduler.sticky() != 0 && type != CallType::kHostOnly) return state.scheduler.sticky();

  const auto fault = state.faults.strike(symbol, type == CallType::kCopy);
  if (!fault) return 0;
  ++state.counters.faults_injected;
  if (fault->kind == SOFTGPU_FAIL_LATE) {
    current_late_code = fault->code;
    return 0;
  }
  if (fault->kind == SOFTGPU_FAIL_STICKY) state.scheduler.set_sticky(fault->code);
  return fault->code;
}

int take_late_code() { return std::exchange(current_late_code, 0); }

Task copy_task(Transfer copy) {
  Task task;
  task.transfer = std::move(copy);
  task.late_code = take_late_code();
  return task;
}

int finish_event(const SignalPtr& event) {
  Scheduler& scheduler = engine().scheduler;
  if (!event->set) scheduler.wait({event});
  return scheduler.sticky() != 0 ? scheduler.sticky() : event->report();
}

int finish_queue(const Signals& work) {
  Scheduler& scheduler = engine().scheduler;
  scheduler.wait(work);
  if (scheduler.sticky() != 0) return scheduler.sticky();
  for (const SignalPtr& signal : work) {
    if (signal->has_unreported_fault()) return signal->report();
  }
  return 0;
}

}  // namespace softgpu
