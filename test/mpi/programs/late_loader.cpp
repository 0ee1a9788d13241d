// Links no MPI. Loads a module that does, privately and late, as Python loads mpi4py.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s MODULE\n", argv[0]);
    return EXIT_FAILURE;
  }
  void* module = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  void* entry = module ? dlsym(module, "late_module_main") : nullptr;
  if (!entry) {
    std::fprintf(stderr, "%s\n", dlerror());
    return EXIT_FAILURE;
  }
  return reinterpret_cast<int (*)()>(entry)();
}
