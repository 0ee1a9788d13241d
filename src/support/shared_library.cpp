#include "support/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "support/error.hpp"

namespace gpuio {

std::optional<SharedLibrary> SharedLibrary::if_loaded(const char* soname) {
  void* handle = dlopen(soname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  if (handle != nullptr) return SharedLibrary(handle, soname);
  dlerror();
  return std::nullopt;
}

SharedLibrary SharedLibrary::load(const char* soname) {
  void* handle = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) throw Error(Cause::unsupported, dlerror());
  return {handle, soname};
}

void* SharedLibrary::address(const char* symbol, bool required) const {
  void* found = dlsym(handle_, symbol);
  if (found != nullptr) return found;
  dlerror();
  if (required) throw Error(Cause::unsupported, soname_ + " has no " + symbol);
  return nullptr;
}

unsigned long long library_loads() {
  unsigned long long loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* result) {
        *static_cast<unsigned long long*>(result) = info->dlpi_adds;
        return 1;
      },
      &loads);
  return loads;
}

}  // namespace gpuio
