// libgpuio-crash.so, which `gpuio-run --explain-crash` preloads. MPIs and Fortran's runtime set
// handlers of their own at any time. This one stays in front of them, and passes each signal on.
#include <dlfcn.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "tools/crash/explain.hpp"

namespace gpuio::crash {
namespace {

using Action = struct sigaction;

std::array<Action, 2> programs_actions;

Action* programs_action(int number) {
  if (number != SIGSEGV && number != SIGBUS) return nullptr;
  return &programs_actions[number == SIGSEGV ? 0 : 1];
}

int next_sigaction(int number, const Action* action, Action* old) {
  static const auto next = reinterpret_cast<decltype(&sigaction)>(dlsym(RTLD_NEXT, "sigaction"));
  return next(number, action, old);
}

void on_fault(int number, siginfo_t* fault, void* context) {
  const int error = errno;
  explain(*fault, *static_cast<ucontext_t*>(context));
  errno = error;
  const Action action = *programs_action(number);
  if (action.sa_handler == SIG_DFL) {
    // A fault happens again after the return, so a core file shows where.
    next_sigaction(number, &action, nullptr);
    if (fault->si_code <= 0) raise(number);
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(number, fault, context);
  } else {
    action.sa_handler(number);
  }
}

int set_action(int number, const Action* action, Action* old) {
  Action* kept = programs_action(number);
  if (kept == nullptr) return next_sigaction(number, action, old);
  const Action before = *kept;
  Action ours{};
  if (action != nullptr && action->sa_handler != SIG_IGN) {
    ours = *kept = *action;
    ours.sa_flags |= SA_SIGINFO;
    ours.sa_sigaction = on_fault;
    action = &ours;
  }
  const int result = next_sigaction(number, action, old);
  if (result == 0 && old != nullptr && old->sa_sigaction == on_fault) *old = before;
  return result;
}

// The C library's own sets the handler without a call to sigaction.
sighandler_t set_handler(decltype(&signal) next, int number, sighandler_t handler) {
  if (programs_action(number) == nullptr) return next(number, handler);
  Action action{};
  set_action(number, nullptr, &action);
  const sighandler_t old = action.sa_handler;
  if (next(number, handler) == SIG_ERR) return SIG_ERR;
  next_sigaction(number, nullptr, &action);
  set_action(number, &action, nullptr);
  return old;
}

__attribute__((constructor)) void start() {
  start_explaining();
  for (const int number : {SIGSEGV, SIGBUS}) {
    Action action{};
    set_action(number, nullptr, &action);
    set_action(number, &action, nullptr);
  }
}

}  // namespace
}  // namespace gpuio::crash

extern "C" int sigaction(int number, const struct sigaction* action,
                         struct sigaction* old) noexcept {
  return gpuio::crash::set_action(number, action, old);
}

#define GPUIO_DEFINE_SIGNAL(name)                                                          \
  extern "C" sighandler_t name(int number, sighandler_t handler) noexcept {                \
    static const auto next = reinterpret_cast<decltype(&signal)>(dlsym(RTLD_NEXT, #name)); \
    return gpuio::crash::set_handler(next, number, handler);                               \
  }
GPUIO_DEFINE_SIGNAL(signal)
GPUIO_DEFINE_SIGNAL(__sysv_signal)  // What `signal` is in strict ISO C.
