// What the vendors' files share for reaching a driver through dlopen.
#ifndef GPUIO_TEST_MPI_GPU_LIBRARY_H_
#define GPUIO_TEST_MPI_GPU_LIBRARY_H_

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "fakes/drivers/control.h"

// A member named after the function. The second macro lets a header's _v2 renames reach dlsym.
#define SUITE_QUOTE(name) #name
#define SUITE_SYMBOL(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(require(library, SUITE_QUOTE(name)))

namespace suite {

inline void* require(void* library, const char* symbol) {
  void* address = dlsym(library, symbol);
  if (!address) throw std::runtime_error(std::string("missing symbol ") + symbol);
  return address;
}

inline const SoftgpuControl* control_of(void* library) {
  void* getter = library ? dlsym(library, SOFTGPU_CONTROL_SYMBOL) : nullptr;
  return getter ? reinterpret_cast<SoftgpuControlGetter>(getter)() : nullptr;
}

inline void check_driver(int result, const char* call) {
  if (result != 0) throw std::runtime_error(call + (" returned " + std::to_string(result)));
}

}  // namespace suite

#define SUITE_DRIVER(call) ::suite::check_driver(static_cast<int>(call), #call)

#endif  // GPUIO_TEST_MPI_GPU_LIBRARY_H_
