// The software HIP runtime's objects, and the checks that its entry points share.
#pragma once

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#include <array>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "engine/captures.h"

namespace softgpu::hip {

// It runs the commands of its streams one after another.
struct HardwareQueue {
  SignalPtr last;
};
using HardwareQueuePtr = std::shared_ptr<HardwareQueue>;

struct Stream {
  int device = 0;
  unsigned flags = hipStreamDefault;
  HardwareQueuePtr hardware{};
  SignalPtr last{};
  bool destroyed = false;  // Its work may still be running.
};

using StreamPtr = std::shared_ptr<Stream>;

struct Event {
  int device = 0;
  SignalPtr recorded{};
  std::weak_ptr<Stream> stream{};
};

// Its address is the owner of its memory.
struct Device {
  StreamPtr null_stream;           // Null until the device is used.
  std::vector<StreamPtr> streams;  // All the others.
  std::map<std::thread::id, StreamPtr> per_thread;
  int resets = 0;
  // For high, normal and low priority.
  std::array<std::array<HardwareQueuePtr, 4>, 3> hardware;

  // With the hardware queue of that priority that has the fewest streams.
  StreamPtr new_stream(int ordinal, unsigned flags, int priority);
};

struct State {
  std::array<Device, SOFTGPU_MAX_DEVICES> devices;
  Handles<hipStream_t, Stream> streams;
  Handles<hipEvent_t, Event> events;
};

struct ThreadState {
  int device;
  hipError_t last_error;
};

State& state();
ThreadState& this_thread();
// ROCm's major version. Each library defines its own.
int rocm();
const char* chip();
// Whether hipMalloc's memory is the CPU's too.
bool integrated();
constexpr unsigned bus_of(int device) { return 0xc1 + 5 * device; }
// Whether the region came straight from HSA, and so belongs to none of HIP's devices.
inline bool from_hsa(const Region& region) { return region.owner == &state(); }

// Starts the runtime, as every call does. Returns why no call can be made now, or success.
hipError_t start();
// Sets the thread's last error, by this version's rules.
hipError_t conclude(int code);

template <class Body>
hipError_t call(const char* symbol, CallType type, Body body) {
  return conclude(driver_call(symbol, type, [&]() -> int {
    const hipError_t unavailable = start();
    return unavailable != hipSuccess ? unavailable : run_body(body);
  }));
}

template <class Body>
hipError_t call(const char* symbol, Body body) {
  return call(symbol, CallType::kPlain, body);
}

inline void require_value(bool condition, const char* rule) {
  require(condition, hipErrorInvalidValue, rule);
}

template <class T>
T& output(T* pointer) {
  require_value(pointer != nullptr, "a null result pointer");
  return *pointer;
}

// Counts the first use of a device as a context.
Device& use_device(int ordinal);
Signals all_work(const Device& device);
// Ends the call if there is no such stream.
StreamPtr find_stream(hipStream_t handle);
// Queues a task after the stream's work, after `also`, and by the null stream's rules.
TaskPtr enqueue(Stream& stream, Task task, Signals also = {});

}  // namespace softgpu::hip
