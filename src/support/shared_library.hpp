#pragma once

#include <optional>
#include <string>

namespace gpuio {

// A library that stays loaded until the process ends.
class SharedLibrary {
 public:
  // The library with this soname, only if the process has loaded it already.
  static std::optional<SharedLibrary> if_loaded(const char* soname);

  // Loads it if need be. Throws if that fails.
  static SharedLibrary load(const char* soname);

  // Null when the library lacks the symbol.
  template <class Function>
  Function find(const char* symbol) const {
    return reinterpret_cast<Function>(address(symbol, false));
  }

  template <class Function>
  Function require(const char* symbol) const {
    return reinterpret_cast<Function>(address(symbol, true));
  }

 private:
  SharedLibrary(void* handle, const char* soname) : handle_(handle), soname_(soname) {}
  void* address(const char* symbol, bool required) const;

  void* handle_;
  std::string soname_;
};

// Changes whenever the process loads a library. Costs a few nanoseconds, where a dlopen that
// finds nothing searches the disk.
unsigned long long library_loads();

}  // namespace gpuio

// Members of a symbol table that starts with `SharedLibrary library`. Quoting in a second macro
// lets a header's renames (cuMemAlloc to cuMemAlloc_v2) reach dlsym.
#define GPUIO_QUOTE(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUIO_SYMBOL(name) \
  decltype(&::name) name = library.require<decltype(&::name)>(GPUIO_QUOTE(name))
#define GPUIO_OPTIONAL_SYMBOL(name, Signature) \
  std::add_pointer_t<Signature> name = library.find<std::add_pointer_t<Signature>>(#name)
// NOLINTEND(bugprone-macro-parentheses)
