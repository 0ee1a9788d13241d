// The path that every driver call takes: counting, faults, and refusals as return codes.
#pragma once

#include <type_traits>

#include "engine/engine.h"

namespace softgpu {

enum class CallType {
  kPlain,
  kCopy,
  kHostOnly,  // Never reaches the device, so a sticky fault does not fail it.
};

struct Refusal {
  int code;
};

// Records a broken rule that the real driver lets pass.
void note_violation(const char* rule);
// Records a broken rule, and ends the call with the code.
[[noreturn]] void refuse(int code, const char* rule);

inline void require(bool condition, int code, const char* rule) {
  if (!condition) refuse(code, rule);
}

// Counts the call. Returns the code of the fault that it meets, or 0.
int admit(const char* symbol, CallType type);

// The code of the late fault that the current call met, or 0. Only one copy gets it.
int take_late_code();
Task copy_task(Transfer copy);

// Both wait, and return the code of the fault that they find, or 0. An event keeps its fault,
// and a queue reports each fault once.
int finish_event(const SignalPtr& event);
int finish_queue(const Signals& work);

// `body` runs with the mutex held, and returns a code or nothing.
template <class Body>
int run_body(Body& body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return 0;
    } else {
      return static_cast<int>(body());
    }
  } catch (const Refusal& refusal) {
    return refusal.code;
  }
}

template <class Body>
int driver_call(const char* symbol, CallType type, Body body) {
  if (type == CallType::kCopy) pass_time_until(Clock::now() + kSubmitCost);
  const Lock lock(engine().mutex);
  const int fault = admit(symbol, type);
  return fault != 0 ? fault : run_body(body);
}

}  // namespace softgpu
