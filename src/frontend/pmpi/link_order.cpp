// Warns at the program's start if a library comes before gpuio's frontend for it, and so takes the
// calls. The loader puts all of a program's own libraries before those that they bring in.
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstring>

namespace {

struct Frontend {
  const char* soname;
  const char* library;  // How the name of the library that it stands in front of starts.
  const char* call;
};

constexpr std::array kFrontends{Frontend{"libgpuio.so.0", "libmpi", "MPI_File_open"},
                                Frontend{"libgpuio-hdf5.so.0", "libhdf5", "H5Dwrite"},
                                Frontend{"libgpuio-pnetcdf.so.0", "libpnetcdf", "ncmpi_open"},
                                Frontend{"libgpuio-netcdf.so.0", "libnetcdf", "nc_put_vara"}};

void check(void* global, const Frontend& frontend) {
  Dl_info first{};
  if (dladdr(dlsym(global, frontend.call), &first) == 0) return;
  const char* name = basename(first.dli_fname);
  if (std::strncmp(name, frontend.library, std::strlen(frontend.library)) != 0 ||
      dlopen(frontend.soname, RTLD_LAZY | RTLD_NOLOAD) == nullptr)
    return;
  std::fprintf(stderr,
               "gpuio: %s comes after %s in the link order, so calls bypass it and device buffers "
               "may crash. Link gpuio into the program itself, or start it with gpuio-run\n",
               frontend.soname, name);
}

__attribute__((constructor)) void check_link_order() {
  void* global = dlopen(nullptr, RTLD_LAZY);
  // The Python package loads gpuio outside the global scope, and redirects the calls itself.
  if (dlsym(global, "gpuio_flush") != nullptr) {
    for (const Frontend& frontend : kFrontends) check(global, frontend);
  }
  dlerror();
}

}  // namespace
