#include "frontend/hdf5/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

#include "frontend/common/symbols.hpp"
#include "frontend/hdf5/known.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio::hdf5 {
namespace {

constexpr const char* kLandmark = "H5get_libversion";

const void* base_of(const void* address) {
  Dl_info info{};
  return address != nullptr && dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

// Debian's serial and parallel HDF5 may both be loaded, and the versions keep their symbols apart.
bool has_versions(const void* landmark) {
  link_map* object = nullptr;
  dlinfo(wrapper::open_object_at(landmark), RTLD_DI_LINKMAP, &object);
  const ElfW(Dyn)* entry = object->l_ld;
  while (entry->d_tag != DT_NULL && entry->d_tag != DT_VERDEF) ++entry;
  return entry->d_tag == DT_VERDEF;
}

// As the loader does: the global scope, and then the caller's own dependencies.
const void* landmark_for(const void* caller) {
  const void* global = dlsym(RTLD_NEXT, kLandmark);
  void* object = wrapper::open_object_at(caller);
  const void* own = object != nullptr ? dlsym(object, kLandmark) : nullptr;
  if (own != nullptr && (global == nullptr || has_versions(global))) return own;
  if (global != nullptr) return global;
  // A caller that is not linked with HDF5: a foreign-function interface, or a tail call's.
  const std::vector<const void*> all = wrapper::definitions_of(kLandmark);
  if (all.size() == 1) return all.front();
  std::fputs("gpuio: cannot tell which HDF5 library a call is meant for\n", stderr);
  std::abort();
}

struct Libraries {
  std::mutex mutex;
  std::map<const void*, const Library*> by_caller;
  std::map<const void*, const Library*> by_landmark;
};

}  // namespace

const Library& Library::of(const void* caller) {
  auto& known = immortal<Libraries>();
  const std::lock_guard lock(known.mutex);
  // The call may be a collective, which must not be left for lack of a few bytes.
  return *must_allocate([&] {
    const Library*& library = known.by_caller[caller];
    if (library != nullptr) return library;
    const void* symbol = landmark_for(caller);
    const Library*& shared = known.by_landmark[symbol];
    if (shared == nullptr) shared = new Library(symbol);
    return library = shared;
  });
}

Library::Library(const void* symbol)
    : base_(base_of(symbol)), handle_(wrapper::open_object_at(symbol)) {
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
  // A program's handle searches every library, the frontend too.
  return base_of(symbol) == base_ ? symbol : nullptr;
}

// H5close closes every property list, and so calls the callback of this one's class.
Known& Known::of(const Library& h5) {
  Known* known = h5.known;
  if (known != nullptr) return *known;
  const H5P_cls_close_func_t forget = [](hid_t, void* library) {
    delete static_cast<Library*>(library)->known.exchange(nullptr);
    return 0;
  };
  wrapper::open_object_at(reinterpret_cast<const void*>(forget));  // It must stay loaded.
  auto made = std::make_unique<Known>();
  const Id kind(h5,
                h5.H5Pcreate_class(H5P_DEFAULT, "gpuio", nullptr, nullptr, nullptr, nullptr, forget,
                                   const_cast<Library*>(&h5)),
                "a class of properties");
  checked(h5.H5Pcreate(kind), "a property list");
  return h5.known.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

Known::~Known() {
  for (const Number* number = numbers; number != nullptr;)
    delete std::exchange(number, number->next);
}

void* Library::require(const char* name) {
  void* symbol = find(name);
  if (symbol == nullptr) refusal_ = std::string("device memory needs an HDF5 that exports ") + name;
  return symbol;
}

}  // namespace gpuio::hdf5
