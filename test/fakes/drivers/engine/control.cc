#include "control.h"

#include <limits>
#include <utility>

#include "engine/call.h"

namespace softgpu {
namespace {

void read_counters(SoftgpuCounters* counters) {
  const Lock lock(engine().mutex);
  *counters = engine().counters;
  vendor::count_live_objects(*counters);
}

void reset_counters() {
  const Lock lock(engine().mutex);
  SoftgpuCounters fresh{};
  fresh.initialised = engine().counters.initialised;
  fresh.peak_pinned_bytes = fresh.pinned_bytes = engine().counters.pinned_bytes;
  engine().counters = fresh;
  engine().calls_by_symbol.clear();
  engine().last_violation.clear();
}

uint64_t calls_of(const char* function) {
  const Lock lock(engine().mutex);
  uint64_t total = 0;
  for (const auto& [symbol, calls] : engine().calls_by_symbol) {
    if (is_version_of(symbol, function)) total += calls;
  }
  return total;
}

const char* last_violation() {
  thread_local std::string text;
  const Lock lock(engine().mutex);
  text = engine().last_violation;
  return text.c_str();
}

void inject_fault(const char* target, uint64_t nth, SoftgpuFaultKind kind, int code) {
  const Lock lock(engine().mutex);
  engine().faults.arm({target, nth, kind, code});
}

void refuse_pinning(int refuse) {
  const Lock lock(engine().mutex);
  engine().pinning_refused = refuse != 0;
}

void clear_faults() {
  const Lock lock(engine().mutex);
  engine().faults.clear();
  engine().pinning_refused = false;
  engine().scheduler.set_sticky(0);
}

int fill_later(void* stream, void* address, int value, size_t bytes, uint64_t delay_us) {
  constexpr uint64_t kLongest = std::numeric_limits<int64_t>::max() / 1000;
  Task kernel;
  kernel.kernel = true;
  kernel.delay = std::chrono::microseconds(std::min(delay_us, kLongest));
  const Lock lock(engine().mutex);
  auto launch = [&] {
    vendor::launch_kernel(stream, address_of(address), bytes, std::move(kernel),
                          static_cast<std::byte>(value));
  };
  return run_body(launch);
}

void release_work() {
  const Lock lock(engine().mutex);
  engine().scheduler.release_kernels();
}

uint64_t pending_work() {
  const Lock lock(engine().mutex);
  return engine().scheduler.pending_kernels();
}

int backdoor_copy(const void* device, const void* host, size_t bytes, bool to_device) {
  const Lock lock(engine().mutex);
  engine().scheduler.settle();
  const auto regions = engine().memory.cover(address_of(device), bytes);
  if (regions.empty()) return -1;
  Transfer copy{{bytes}, Side({address_of(host)}), Side({address_of(device)}, regions)};
  if (to_device) std::swap(copy.to, copy.from);
  copy.run();
  return 0;
}

int peek(void* host, const void* device, size_t bytes) {
  return backdoor_copy(device, host, bytes, false);
}

int poke(void* device, const void* host, size_t bytes) {
  return backdoor_copy(device, host, bytes, true);
}

void watch(const void* device, size_t bytes) {
  const Lock lock(engine().mutex);
  engine().scheduler.settle();
  engine().watch.start(address_of(device), bytes);
}

size_t written_bytes(const void* device, size_t bytes) {
  const Lock lock(engine().mutex);
  engine().scheduler.settle();
  return engine().watch.written(address_of(device), bytes);
}

constexpr SoftgpuControl kControl{
    read_counters,  reset_counters, calls_of,   last_violation, inject_fault,
    refuse_pinning, clear_faults,   fill_later, release_work,   pending_work,
    peek,           poke,           watch,      written_bytes,
};

}  // namespace
}  // namespace softgpu

const SoftgpuControl* softgpu_control() { return &softgpu::kControl; }
