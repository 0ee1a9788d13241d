#include "support/threads.hpp"

#include <pthread.h>

#include <csignal>

namespace gpuio {

std::thread start_thread(const char* name, const std::function<void()>& body) noexcept {
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  std::thread thread;
  try {
    thread = std::thread(body);
    pthread_setname_np(thread.native_handle(), name);
  } catch (const std::exception&) {
    // The threads that exist, or the caller, will do the work.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

void Doorbell::ring() {
  auto& bell = immortal<Doorbell>();
  {
    const std::lock_guard lock(bell.mutex_);
    ++bell.rings_;
  }
  bell.rung_.notify_all();
}

void Doorbell::wait(unsigned seen, Clock::duration most) {
  auto& bell = immortal<Doorbell>();
  std::unique_lock lock(bell.mutex_);
  bell.rung_.wait_for(lock, most, [&] { return bell.rings_ != seen; });
}

void Backoff::pause() {
  constexpr int kYields = 200;
  constexpr std::chrono::microseconds kNap{50};
  if (pauses_ < kYields) {
    ++pauses_;
    std::this_thread::yield();
  } else {
    Doorbell::wait(rings_, kNap);
  }
  rings_ = Doorbell::rings();
}

}  // namespace gpuio
