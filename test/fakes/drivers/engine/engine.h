// The state of one software driver, and what it asks of the vendor's side.
#pragma once

#include <string>
#include <unordered_map>

#include "control.h"
#include "engine/faults.h"
#include "engine/memory.h"
#include "engine/scheduler.h"

namespace softgpu {

enum class Phase { kLoaded, kInitialised, kForked, kExiting };

// One mutex guards all of it, and the vendor's state too.
struct Engine {
  Mutex mutex;
  Phase phase = Phase::kLoaded;
  int device_count = 0;
  Nanoseconds copy_delay{0};

  SoftgpuCounters counters{};
  std::unordered_map<const char*, uint64_t> calls_by_symbol;
  std::string last_violation;
  Faults faults;
  bool pinning_refused = false;

  Memory memory{counters};
  Watch watch;
  Scheduler scheduler{mutex, watch};

  // Reads the environment, once.
  void initialise();
  // Counts a request to pin memory, and says whether it is granted.
  bool may_pin();
  // Counts a copy and queues it, like any other task.
  TaskPtr submit(Task task, const Signals& after);
};

// Never destroyed: its threads outlive main().
Engine& engine();

long environment_number(const char* name, long fallback);

// Each driver defines these, for the control interface. They are called with the mutex held.
namespace vendor {
extern const int kHighAddresses;  // The default of SOFTGPU_HIGH_ADDRESSES.
void count_live_objects(SoftgpuCounters& counters);
void launch_kernel(void* stream, Address address, size_t bytes, Task kernel, std::byte value);
}  // namespace vendor

}  // namespace softgpu
