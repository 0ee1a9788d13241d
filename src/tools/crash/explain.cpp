// A thread of its own asks the drivers and reads the names. The one that has faulted may hold their
// locks, or be on a small stack, and waits for the answer only so long.
#include "tools/crash/explain.hpp"

#include <execinfo.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>

#include "api/staging.h"
#include "support/threads.hpp"
#include "tools/crash/callers.hpp"

namespace gpuio::crash {
namespace {

constexpr int kSeconds = 5;

std::atomic<pid_t> served_process{0};  // A forked child has no such thread.
pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
sem_t asked;
sem_t answered;
void (*job)() = nullptr;

const void* address = nullptr;
bool on_device = false;
bool certain = false;
std::array<void*, 64> frames;
int frame_count = 0;

timespec after(int seconds) {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  time.tv_sec += seconds;
  return time;
}

bool run_on_own_thread(void (*work)()) {
  job = work;
  sem_post(&asked);
  const timespec deadline = after(kSeconds);
  while (served_process != 0 && sem_timedwait(&answered, &deadline) != 0) {
    if (errno != EINTR) served_process = 0;
  }
  return served_process != 0;
}

bool is_device_memory(const void* candidate) {
  // A driver that has failed is taken to own any address, but this is a null pointer's member.
  if (served_process == 0 || reinterpret_cast<std::uintptr_t>(candidate) < 65536) return false;
  address = candidate;
  return run_on_own_thread([] { on_device = gpuio_core_on_device(address) != 0; }) && on_device;
}

bool find_device_address(const siginfo_t& fault, [[maybe_unused]] const ucontext_t& context) {
  certain = fault.si_code != SI_KERNEL;
  if (certain) return is_device_memory(fault.si_addr);
#ifdef __x86_64__
  // The CPU does not report an address that is not canonical, and those of Intel's GPUs are not.
  for (int i = REG_R8; i < REG_RSP; ++i) {
    const greg_t value = context.uc_mcontext.gregs[i];
    if (value >> 47 != 0 && is_device_memory(reinterpret_cast<void*>(value))) return true;
  }
#endif
  return false;
}

void print_line() {
  // This function's caller, the handler and the kernel's return from it come first.
  constexpr int kOwnFrames = 3;
  const std::string callers =
      describe_callers(frames.data() + kOwnFrames, std::max(0, frame_count - kOwnFrames));
  dprintf(STDERR_FILENO, "gpuio: %p is device memory, and the CPU %stouched it in %s\n", address,
          certain ? "" : "probably ", callers.c_str());
}

}  // namespace

void start_explaining() {
  backtrace(frames.data(), 1);  // Its first call loads a library.
  sem_init(&asked, 0, 0);
  sem_init(&answered, 0, 0);
  std::thread thread = start_thread("gpuio-crash", [] {
    for (;; sem_post(&answered)) {
      while (sem_wait(&asked) != 0) continue;
      job();
    }
  });
  if (!thread.joinable()) return;
  thread.detach();
  served_process = getpid();
}

__attribute__((noinline)) void explain(const siginfo_t& fault, const ucontext_t& context) {
  const bool sent = fault.si_code <= 0;
  if (sent || served_process != getpid()) return;
  // Other threads of a parallel loop fault too, and must not end the process before the line is
  // out.
  const timespec deadline = after(3 * kSeconds);
  if (pthread_mutex_timedlock(&turn, &deadline) != 0) return;
  if (find_device_address(fault, context)) {
    frame_count = backtrace(frames.data(), frames.size());
    run_on_own_thread(print_line);
    served_process = 0;
  }
  pthread_mutex_unlock(&turn);
}

}  // namespace gpuio::crash
