// loader MODULE FILE: loads HDF5 as Python does, out of the global scope.
#include <dlfcn.h>

#include <cstdio>

int main(int argc, char** argv) {
  void* module = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (module == nullptr || dlsym(RTLD_DEFAULT, "H5Screate_simple") != nullptr) {
    std::fputs("cannot load the module locally\n", stderr);
    return 2;
  }
  return reinterpret_cast<int (*)(const char*)>(dlsym(module, "round_trip"))(argv[2]);
}
