// The software CUDA driver's objects, and the checks that its entry points share.
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <array>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "engine/captures.h"

// For an entry point outside an extern "C" block.
#define SOFTGPU_EXPORT extern "C" __attribute__((visibility("default")))

namespace softgpu::cuda {

constexpr size_t kMaxPitch = 0x7FFF'FFFF;

struct Stream {
  CUcontext context = nullptr;
  unsigned flags = CU_STREAM_DEFAULT;
  SignalPtr last{};
  bool destroyed = false;  // Its work may still be running.
};

using StreamPtr = std::shared_ptr<Stream>;

struct Context {
  CUcontext handle = nullptr;
  CUdevice device = 0;
  bool primary = false;
  int retains = 0;
  uint64_t id = 0;  // 0 while a primary context is inactive.
  StreamPtr legacy;
  std::vector<StreamPtr> streams;  // All but the legacy one.
  std::map<std::thread::id, StreamPtr> per_thread;
};

using ContextPtr = std::shared_ptr<Context>;

struct Event {
  CUcontext context = nullptr;
  unsigned flags = 0;
  SignalPtr recorded{};
  std::shared_ptr<Clock::time_point> time{};
};

struct State {
  Handles<CUcontext, Context> contexts;
  Handles<CUstream, Stream> streams;
  Handles<CUevent, Event> events;
  std::array<ContextPtr, SOFTGPU_MAX_DEVICES> primaries;
  std::array<CUmemoryPool, SOFTGPU_MAX_DEVICES> pools{};
  uint64_t last_context_id = 0;
};

State& state();
// Each library defines its own.
int driver_version();

// Whether the GPU knows registered memory by the host's addresses.
inline bool takes_host_pointers() {
  return environment_number("SOFTGPU_CUDA_HOST_POINTERS", 1) != 0;
}

// Why no call can be made now, or success.
CUresult availability();

template <class Body>
CUresult call(const char* symbol, CallType type, Body body) {
  return static_cast<CUresult>(driver_call(symbol, type, [&]() -> int {
    const CUresult unavailable = availability();
    return unavailable != CUDA_SUCCESS ? unavailable : run_body(body);
  }));
}

template <class Body>
CUresult call(const char* symbol, Body body) {
  return call(symbol, CallType::kPlain, body);
}

inline void require_value(bool condition, const char* rule) {
  require(condition, CUDA_ERROR_INVALID_VALUE, rule);
}

template <class T>
T& output(T* pointer) {
  require_value(pointer != nullptr, "a null result pointer");
  return *pointer;
}

// Like the rest below, these end the call when they find nothing usable.
CUdevice checked_device(CUdevice device);
ContextPtr current_context();
ContextPtr context_or_current(CUcontext handle);
CUcontext create_context(CUdevice device);
Signals all_work(const Context& context);
int synchronize(const Context& context);

// What the null stream means in this thread's current call.
CUstream& default_stream();
StreamPtr find_stream(CUstream handle);
std::shared_ptr<Event> find_event(CUevent handle);
// Queues a task after the stream's work, after `also`, and by the legacy stream's rules.
TaskPtr enqueue(Stream& stream, Task task, Signals also = {});
// A marker that stamps the event's time.
Task stamp(Event& event);

CUmemoryPool default_pool(CUdevice device);
// The reservation that holds an address, or null.
const std::pair<const Address, size_t>* find_reservation(Address address);

}  // namespace softgpu::cuda
