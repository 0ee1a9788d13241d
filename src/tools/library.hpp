#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>

namespace gpuio::tools {

struct LibraryNotLoaded : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A library that stays loaded until the process ends: drivers and MPIs do not survive dlclose.
class Library {
 public:
  explicit Library(const std::string& name, int scope = RTLD_LOCAL)
      : name_(name), handle_(dlopen(name.c_str(), RTLD_NOW | scope)) {
    if (handle_ == nullptr) throw LibraryNotLoaded(dlerror());
  }

  // Finds symbols as the program's own calls do, preloads first.
  static Library global_scope() { return {"the program", RTLD_DEFAULT}; }

  void* handle() const { return handle_; }

  // Of the file itself, whose name may give the version.
  std::string path() const {
    const link_map* loaded = nullptr;
    if (dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) != 0) return name_;
    const std::unique_ptr<char, void (*)(void*)> file(realpath(loaded->l_name, nullptr), std::free);
    return file ? file.get() : name_;
  }

  template <class Function>
  Function require(const char* symbol) const {
    void* address = dlsym(handle_, symbol);
    if (address == nullptr) throw std::runtime_error(name_ + " has no " + symbol);
    return reinterpret_cast<Function>(address);
  }

 private:
  Library(const char* name, void* handle) : name_(name), handle_(handle) {}

  std::string name_;
  void* handle_;
};

}  // namespace gpuio::tools

// Declares a member that holds the function `name` of the member `library`. Quoting in a second
// macro lets cuda.h's _v2 renames reach dlsym.
#define GPUIO_TOOL_QUOTE(name) #name
#define GPUIO_TOOL_SYMBOL(name) \
  decltype(&::name) name = library.require<decltype(&::name)>(GPUIO_TOOL_QUOTE(name))
