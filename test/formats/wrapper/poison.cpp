// A preload that fills the wrappers' host memory with a pattern wherever its contents should not
// matter, so that a stale byte cannot be right by luck.
#include <dlfcn.h>

#include <cstring>

#include "api/staging.h"

namespace {

constexpr int kPoison = 0xA5;

struct Calls {
  const gpuio_windows& windows;
  gpuio_window_call call;
  void* self;
  size_t made = 0;
};

int call_poisoned(void* self, void* window) {
  Calls& calls = *static_cast<Calls*>(self);
  const gpuio_windows& windows = calls.windows;
  const size_t i = calls.made++;
  const size_t size = windows.ends[i] - (i > 0 ? windows.ends[i - 1] : 0);
  if (windows.direction == GPUIO_READ && windows.preload == 0) std::memset(window, kPoison, size);
  const int result = calls.call(calls.self, window);
  if (windows.direction == GPUIO_WRITE) std::memset(window, kPoison, size);
  return result;
}

}  // namespace

#define NEXT(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

int gpuio_core_stage(gpuio_library_file* site, const gpuio_windows* windows, gpuio_window_call call,
                     void* self, gpuio_reason* reason) {
  Calls calls{*windows, call, self};
  return NEXT(gpuio_core_stage)(site, windows, call_poisoned, &calls, reason);
}

int gpuio_core_window_take(const void* address, size_t size, gpuio_window** window, void** data,
                           gpuio_reason* reason) {
  const int result = NEXT(gpuio_core_window_take)(address, size, window, data, reason);
  if (result == 0) std::memset(*data, kPoison, size);
  return result;
}
