#include "frontend/pmpi/next.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace gpuio::pmpi {

namespace {

void* after_us(const char* name) {
  // The Python package loads us late, outside the global scope. Every library in that scope then
  // counts as next: a profiler, or the program's MPI, which may not be the one we were linked with.
  void* global = dlopen(nullptr, RTLD_LAZY);
  void* found = dlsym(global, "gpuio_file_order_after") == nullptr ? dlsym(global, name) : nullptr;
  return found != nullptr ? found : dlsym(RTLD_NEXT, name);
}

void* in_the_mpi(const char* name) {
  void* found = nullptr;
  Dl_info mpi{};
  if (dladdr(reinterpret_cast<void*>(&PMPI_Comm_rank), &mpi) != 0) {
    if (void* library = dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
      found = dlsym(library, name);
  }
  if (found != nullptr) return found;
  std::fprintf(stderr, "gpuio: this MPI has no %s; gpuio was built for another one\n", name);
  std::abort();
}

// Darshan does not pass a call on by name, where it would come back to us. It calls the function in
// an exported variable, which it fills with the MPI's own if that is still null.
void** darshans_target(const char* name) {
  std::array<char, 64> variable{};
  std::snprintf(variable.data(), variable.size(), "__real_%s%s", name[0] == 'P' ? "" : "P", name);
  return static_cast<void**>(after_us(variable.data()));
}

}  // namespace

void* next_symbol(const char* name) {
  void* found = after_us(name);
  // Otherwise the MPI comes before us in the search order, and a caller has asked for us by handle.
  return found != nullptr ? found : in_the_mpi(name);
}

void* first_for_data(const char* name, void* own) {
  void** target = darshans_target(name);
  if (target == nullptr) return own;
  *target = own;
  return next_symbol(name);
}

void* next_for_data(const char* name) {
  return darshans_target(name) != nullptr ? in_the_mpi(name) : next_symbol(name);
}

}  // namespace gpuio::pmpi
