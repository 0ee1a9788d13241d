#include "hdf5/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "support/immortal.hpp"

namespace gpuio::hdf5 {
namespace {

constexpr const char* kLandmark = "H5get_libversion";

const void* base_of(const void* address) {
  Dl_info info{};
  return address != nullptr && dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

// Never closed, so that what is remembered about an address stays true.
void* open_object_at(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    return nullptr;
  return dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

// For a caller that is not linked with HDF5: a foreign-function interface, or a tail call's.
const void* only_landmark() {
  std::vector<std::string> names;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &names);
  std::set<const void*> found;
  for (const std::string& name : names) {
    void* object = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (object == nullptr) continue;
    if (const void* symbol = dlsym(object, kLandmark)) found.insert(symbol);
    dlclose(object);
  }
  return found.size() == 1 ? *found.begin() : nullptr;
}

const void* landmark_for(const void* caller) {
  void* object = open_object_at(caller);
  const void* symbol = object != nullptr ? dlsym(object, kLandmark) : nullptr;
  if (symbol == nullptr) symbol = only_landmark();
  if (symbol != nullptr) return symbol;
  std::fputs("gpuio: cannot tell which HDF5 library a call is meant for\n", stderr);
  std::abort();
}

struct Known {
  std::mutex mutex;
  std::map<const void*, const Library*> by_caller;
  std::map<const void*, const Library*> by_landmark;
};

}  // namespace

const Library& Library::of(const void* caller) {
  // As the loader does: the global scope, and then the caller's own dependencies.
  static const Library* const global = []() -> const Library* {
    const void* symbol = dlsym(RTLD_NEXT, kLandmark);
    return symbol != nullptr ? new Library(symbol) : nullptr;
  }();
  if (global != nullptr) return *global;

  auto& known = immortal<Known>();
  const std::lock_guard lock(known.mutex);
  const Library*& library = known.by_caller[caller];
  if (library == nullptr) {
    const void* symbol = landmark_for(caller);
    const Library*& shared = known.by_landmark[symbol];
    if (shared == nullptr) shared = new Library(symbol);
    library = shared;
  }
  return *library;
}

Library::Library(const void* symbol) : base_(base_of(symbol)), handle_(open_object_at(symbol)) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  if (H5get_libversion != nullptr) H5get_libversion(&major, &minor, &release);
  if ((major == 1 && minor >= 10) || major == 2) return;
  refusal_ = "device memory needs HDF5 1.10 to 2.x, and this is " + std::to_string(major) + '.' +
             std::to_string(minor) + '.' + std::to_string(release);
}

void* Library::find(const char* name) const {
  void* symbol = dlsym(handle_, name);
  // A program's handle searches every library, the door too.
  return base_of(symbol) == base_ ? symbol : nullptr;
}

void* Library::require(const char* name) {
  void* symbol = find(name);
  if (symbol == nullptr) refusal_ = std::string("device memory needs an HDF5 that exports ") + name;
  return symbol;
}

}  // namespace gpuio::hdf5
