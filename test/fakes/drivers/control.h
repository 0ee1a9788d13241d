// What a test can ask of a software GPU driver. Real drivers lack the symbol.
//
//   void* library = dlopen("libcuda.so.1", RTLD_NOW);  // or the path in ZE_ENABLE_ALT_DRIVERS
//   auto get = reinterpret_cast<SoftgpuControlGetter>(dlsym(library, SOFTGPU_CONTROL_SYMBOL));
//   const SoftgpuControl* control = get ? get() : nullptr;
//
// Every member is thread-safe, is not counted as a driver call and does not initialise the driver.
// Each library has its own state.
#ifndef GPUIO_TEST_DRIVERS_CONTROL_H_
#define GPUIO_TEST_DRIVERS_CONTROL_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SOFTGPU_CONTROL_SYMBOL "softgpu_control"
#define SOFTGPU_MAX_DEVICES 8

// Targets of a fault, besides the name of one function.
#define SOFTGPU_ANY_CALL "*"
#define SOFTGPU_ANY_COPY "*copy"

// A delay that lasts until release_work().
#define SOFTGPU_UNTIL_RELEASED UINT64_MAX

typedef struct SoftgpuCounters {
  // Totals since reset_counters(). Copies are counted when the driver accepts them.
  uint64_t calls;
  uint64_t copies;  // Commands; each member of a batch is one. Fills are not copies.
  uint64_t bytes_to_device;
  uint64_t bytes_to_host;
  uint64_t bytes_on_device;
  uint64_t rows;             // A linear copy is one row.
  uint64_t largest_copy;     // In bytes.
  uint64_t pageable_copies;  // Copies whose host side is not pinned.
  uint64_t pin_calls;        // Host allocations and registrations, refused ones too.
  uint64_t peak_pinned_bytes;
  uint64_t contexts_created[SOFTGPU_MAX_DEVICES];  // Level Zero counts all of them on device 0.
  uint64_t device_syncs;                           // Waits for all the work of a context.
  uint64_t violations;       // Broken API rules, whether or not the call was refused.
  uint64_t faults_injected;  // Armed faults that fired.

  // The present state, which reset_counters() leaves alone.
  uint64_t initialised;
  uint64_t pinned_bytes;
  uint64_t live_streams;  // CUDA streams and Level Zero queues.
  uint64_t live_events;
  uint64_t live_lists;  // Level Zero command lists, immediate or not.
} SoftgpuCounters;

typedef enum SoftgpuFaultKind {
  SOFTGPU_FAIL_ONCE,     // That call returns the code and does nothing.
  SOFTGPU_FAIL_FOREVER,  // So does every later call that matches the target.
  // That copy is accepted but writes nothing. The first wait or query that covers it (on its
  // stream, on an event recorded after it, or on its context) returns the code.
  SOFTGPU_FAIL_LATE,
  // From that call on every call returns the code, and queued work is dropped. Calls that never
  // reach the device (pointer and device queries, the context stack) still answer.
  SOFTGPU_FAIL_STICKY,
} SoftgpuFaultKind;

typedef struct SoftgpuControl {
  void (*read_counters)(SoftgpuCounters* counters);
  // The peak of pinned bytes restarts from the present amount.
  void (*reset_counters)(void);
  // Calls of one function since reset_counters(). Names here and in inject_fault() carry no
  // version suffix: "cuMemcpy2DAsync", "zeCommandListAppendMemoryCopy".
  uint64_t (*calls_of)(const char* function);
  // The latest broken rule, or "". Valid until this thread asks again.
  const char* (*last_violation)(void);

  // Fails the nth matching call from now (1 is the next) with a CUresult or ze_result_t.
  // Several faults may be armed. Calls that only name an error never match.
  void (*inject_fault)(const char* target, uint64_t nth, SoftgpuFaultKind kind, int code);
  // While set, host allocation and registration fail with the vendor's out-of-memory code.
  void (*refuse_pinning)(int refuse);
  // Disarms everything above, a sticky fault included.
  void (*clear_faults)(void);

  // Queues the application's "kernel": it holds up its stream for delay_us, then sets the bytes
  // (device, managed or pinned memory) to value. `stream` is a CUstream, where null is the legacy
  // stream of the current context, or a Level Zero command list, where null is a queue of the
  // driver's own that nothing is ordered with. A list handle that the loader has wrapped
  // (ZE_ENABLE_LOADER_INTERCEPT) is refused. Returns 0 or the vendor's code.
  int (*fill_later)(void* stream, void* address, int value, size_t bytes, uint64_t delay_us);
  // Ends the delay of every fill queued so far.
  void (*release_work)(void);
  // Fills from fill_later() that have not completed.
  uint64_t (*pending_work)(void);

  // Device bytes as they are now, with no ordering and no counting. Return 0, or -1 unless the
  // whole range is memory of this driver.
  int (*peek)(void* host, const void* device, size_t bytes);
  int (*poke)(void* device, const void* host, size_t bytes);

  // Records which bytes of a range copies and fills write from now on, whatever their values.
  // A new watch replaces the last; zero bytes ends it.
  void (*watch)(const void* device, size_t bytes);
  // How many distinct watched bytes within this range have been written.
  size_t (*written_bytes)(const void* device, size_t bytes);
} SoftgpuControl;

typedef const SoftgpuControl* (*SoftgpuControlGetter)(void);
__attribute__((visibility("default"))) const SoftgpuControl* softgpu_control(void);

#ifdef __cplusplus
}
#endif

#endif  // GPUIO_TEST_DRIVERS_CONTROL_H_
