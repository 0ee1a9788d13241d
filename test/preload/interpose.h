// What the preloads share.
#ifndef GPUIO_TEST_PRELOAD_INTERPOSE_H_
#define GPUIO_TEST_PRELOAD_INTERPOSE_H_

#include <dlfcn.h>

#include <cstring>

// Declares `next`, the definition that this one hides.
#define PRELOAD_NEXT(name) \
  static const auto next = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))

// Whether a return address lies in gpuio, rather than in the MPI or the test.
inline bool is_in_gpuio(const void* code) {
  Dl_info found{};
  return dladdr(code, &found) != 0 && std::strstr(found.dli_fname, "/libgpuio") != nullptr;
}

#endif  // GPUIO_TEST_PRELOAD_INTERPOSE_H_
