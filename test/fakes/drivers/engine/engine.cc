#include "engine/engine.h"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "engine/call.h"

namespace softgpu {
namespace {

void count_copy(SoftgpuCounters& counters, const Transfer& copy) {
  const uint64_t bytes = copy.shape.bytes();
  ++counters.copies;
  counters.rows += copy.shape.rows();
  counters.largest_copy = std::max(counters.largest_copy, bytes);
  if (copy.to.pageable() || copy.from.pageable()) ++counters.pageable_copies;
  if (copy.to.on_device()) {
    (copy.from.on_device() ? counters.bytes_on_device : counters.bytes_to_device) += bytes;
  } else if (copy.from.on_device()) {
    counters.bytes_to_host += bytes;
  }
}

// A fork copies registered private pages, or on an old kernel parts them from the GPU's.
void prepare_fork() {
  engine().mutex.lock();
  if (engine().counters.pinned_bytes == 0) return;
  std::ifstream mappings("/proc/self/smaps");
  bool registered = false;
  for (std::string line; std::getline(mappings, line);) {
    const auto has = [&](const char* flag) { return line.find(flag) != std::string::npos; };
    char* rest = nullptr;
    const Address begin = std::strtoull(line.c_str(), &rest, 16);
    if (*rest == '-')
      registered = engine().memory.any_registered(begin, std::strtoull(rest + 1, nullptr, 16));
    if (registered && has("VmFlags:") && !has(" sh") && !has(" dc") && !has(" wf"))
      note_violation("a fork that copies registered pages");
  }
}

void enter_child() {
  engine().phase = Phase::kForked;
  engine().mutex.unlock();
}

void begin_exit() {
  const Lock lock(engine().mutex);
  engine().phase = Phase::kExiting;
}

}  // namespace

Engine& engine() {
  static auto* const instance = new Engine;
  return *instance;
}

Address new_handle() {
  static Address last = 0x50F7'0000'0000;
  return last += 16;
}

long environment_number(const char* name, long fallback) {
  const char* text = std::getenv(name);
  return text == nullptr || *text == '\0' ? fallback : std::strtol(text, nullptr, 10);
}

void Engine::initialise() {
  if (phase != Phase::kLoaded) return;
  phase = Phase::kInitialised;
  counters.initialised = 1;
  device_count = static_cast<int>(
      std::clamp<long>(environment_number("SOFTGPU_DEVICES", 2), 0, SOFTGPU_MAX_DEVICES));
  copy_delay = std::chrono::microseconds(environment_number("SOFTGPU_COPY_DELAY_US", 0));
  pthread_atfork(
      prepare_fork, [] { engine().mutex.unlock(); }, enter_child);
  if (std::atexit(begin_exit) != 0) std::abort();
}

bool Engine::may_pin() {
  ++counters.pin_calls;
  return !pinning_refused;
}

TaskPtr Engine::submit(Task task, const Signals& after) {
  if (task.transfer && task.transfer->is_copy()) {
    count_copy(counters, *task.transfer);
    task.delay = copy_delay;
  }
  return scheduler.submit(std::move(task), after);
}

}  // namespace softgpu
