#pragma once

#include <dlfcn.h>
#include <mpi.h>

#include <string>

namespace gpuio::twophase {

// Whether the MPI says that its point-to-point calls take the pointers of "cuda", "hip" or "ze".
inline bool mpi_takes_pointers_of(const std::string& api) {
  // Open MPI's name for HIP is ROCm.
  for (const std::string& name : {api, api == "hip" ? "rocm" : api}) {
    const std::string query = "MPIX_Query_" + name + "_support";
    if (void* ask = dlsym(RTLD_DEFAULT, query.c_str()))
      return reinterpret_cast<int (*)()>(ask)() == 1;
  }
  // MPICH's other form. Its constants count CUDA, Level Zero and HIP from zero.
  void* ask = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support");
  const int kind = api == "cuda" ? 0 : api == "ze" ? 1 : 2;
  int supported = 0;
  return ask != nullptr &&
         reinterpret_cast<int (*)(int, int*)>(ask)(kind, &supported) == MPI_SUCCESS &&
         supported != 0;
}

}  // namespace gpuio::twophase
