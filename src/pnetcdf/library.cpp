#include "pnetcdf/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace gpuio::pnetcdf {
namespace {

// RTLD_NEXT does not see a PnetCDF that was loaded with RTLD_LOCAL, as Python's modules are.
void* find_local_library() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* list) {
        if (*object->dlpi_name != '\0')
          static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  for (const std::string& path : paths) {
    void* object = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (object == nullptr) continue;
    // A function that the door does not define.
    if (dlsym(object, "ncmpi_inq_libvers") != nullptr) return object;
    dlclose(object);
  }
  return nullptr;
}

}  // namespace

void* real_symbol(const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  static void* const library = find_local_library();
  if (void* found = library != nullptr ? dlsym(library, name) : nullptr) return found;
  std::fprintf(stderr, "gpuio: no shared PnetCDF library in this process has %s\n", name);
  std::abort();
}

}  // namespace gpuio::pnetcdf
