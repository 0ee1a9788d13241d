#include "frontend/common/symbols.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace gpuio::wrapper {

std::vector<const void*> definitions_of(const char* name) {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  std::vector<const void*> found;
  for (const std::string& path : paths) {
    void* object = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (object == nullptr) continue;
    const void* symbol = dlsym(object, name);
    if (symbol != nullptr && std::count(found.begin(), found.end(), symbol) == 0)
      found.push_back(symbol);
    dlclose(object);
  }
  return found;
}

void* open_object_at(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    return nullptr;
  return dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

void* find_real(const char* landmark, const char* name) {
  if (void* next = dlsym(RTLD_NEXT, name)) return next;
  // RTLD_NEXT does not see a library that was loaded with RTLD_LOCAL, as Python's modules are.
  const std::vector<const void*> found = definitions_of(landmark);
  void* library = found.empty() ? nullptr : open_object_at(found.front());
  return library != nullptr ? dlsym(library, name) : nullptr;
}

void* require_real(const char* landmark, const char* name) {
  if (void* found = find_real(landmark, name)) return found;
  std::fprintf(stderr, "gpuio: no shared library in this process has %s\n", name);
  std::abort();
}

bool is_wrapped_under(const char* landmark, const char* inner_landmark, const char* entry) {
  void* outer = open_object_at(find_real(landmark, landmark));
  const void* inner = outer != nullptr ? dlsym(outer, inner_landmark) : nullptr;
  void* first = open_object_at(dlsym(RTLD_DEFAULT, entry));
  return inner != nullptr && open_object_at(inner) != outer && first != nullptr &&
         dlsym(first, "gpuio_core_stage") != nullptr;
}

}  // namespace gpuio::wrapper
