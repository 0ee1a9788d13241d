// Finds the application's own libraries. The wrappers link none.
#pragma once

#include <vector>

namespace gpuio::wrapper {

// The different definitions of a symbol that the loaded objects see, RTLD_LOCAL ones too.
std::vector<const void*> definitions_of(const char* name);

// A handle of the object that holds this address, or null. It is never closed, so that what is
// remembered about an address stays true.
void* open_object_at(const void* address);

// The library's own definition of a function that the wrapper hides. `landmark` is a function of
// that library which the wrapper does not define. Null if there is none.
void* find_real(const char* landmark, const char* name);

// The same, but it ends the process if there is none.
void* require_real(const char* landmark, const char* name);

// Whether the library with `landmark` calls another shared library, which has `inner_landmark`,
// through one of gpuio's wrappers. `entry` is a function of that wrapper.
bool is_wrapped_under(const char* landmark, const char* inner_landmark, const char* entry);

}  // namespace gpuio::wrapper

// The including folder's kLandmark names the library.
#define GPUIO_REAL(name)                                                                   \
  [] {                                                                                     \
    static const auto function =                                                           \
        reinterpret_cast<decltype(&name)>(gpuio::wrapper::require_real(kLandmark, #name)); \
    return function;                                                                       \
  }()

#define GPUIO_EXPORT extern "C" __attribute__((visibility("default")))
