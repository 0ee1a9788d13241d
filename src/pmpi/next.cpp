#include "pmpi/next.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace gpuio::pmpi {

void* next_symbol(const char* name) {
  // The Python package loads us late, outside the global scope. Every library in that scope then
  // counts as next: a profiler, or the program's MPI, which may not be the one we were linked with.
  void* global = dlopen(nullptr, RTLD_LAZY);
  void* found = dlsym(global, "gpuio_file_order_after") == nullptr ? dlsym(global, name) : nullptr;
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  if (found != nullptr) return found;
  // The MPI comes before us in the search order, and a caller has asked for us by handle.
  Dl_info mpi{};
  if (dladdr(reinterpret_cast<void*>(&PMPI_Comm_rank), &mpi) != 0) {
    if (void* library = dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
      found = dlsym(library, name);
  }
  if (found != nullptr) return found;
  std::fprintf(stderr, "gpuio: this MPI has no %s; gpuio was built for another one\n", name);
  std::abort();
}

}  // namespace gpuio::pmpi
