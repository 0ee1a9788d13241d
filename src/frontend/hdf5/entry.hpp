// How the wrapper defines one of HDF5's functions.
#pragma once

#include <atomic>

#include "frontend/common/symbols.hpp"
#include "frontend/hdf5/outcome.hpp"

namespace gpuio::hdf5 {

// Remembers one entry point's definition in the first HDF5 that it meets. Most processes have one.
class Definition {
 public:
  void* in(const Call& call) {
    if (owner_.load(std::memory_order_acquire) == &call.h5) return function_;
    void* found = call.h5.find(call.name);
    if (!claimed_.exchange(true)) {
      function_ = found;
      owner_.store(&call.h5, std::memory_order_release);
    }
    return found;
  }

 private:
  std::atomic<bool> claimed_{false};
  std::atomic<const Library*> owner_{nullptr};
  void* function_ = nullptr;
};

}  // namespace gpuio::hdf5

// Assembler names, since the headers may declare these as macros, or not at all. The __wrap_ name
// is for a static HDF5. In the body, `next` is HDF5's own definition.
#define GPUIO_ENTRY_OF(Result, name, parameters, ...)                                \
  GPUIO_EXPORT Result door_##name parameters __asm__(#name);                         \
  GPUIO_EXPORT __attribute__((alias(#name))) Result __wrap_##name parameters;        \
  Result door_##name parameters {                                                    \
    static Definition definition;                                                    \
    const Call call{Library::of(__builtin_return_address(0)), #name};                \
    const auto next = reinterpret_cast<decltype(&door_##name)>(definition.in(call)); \
    if (next == nullptr) return refuse(#name, "this HDF5 has no such function");     \
    return __VA_ARGS__;                                                              \
  }
#define GPUIO_ENTRY(...) GPUIO_ENTRY_OF(herr_t, __VA_ARGS__)

// The first parameters of an _async call.
#define GPUIO_ORIGIN const char *source, const char *function, unsigned line
