#include "collective/native/gpu_aware.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <string>

namespace gpuio::native {

bool mpi_takes_pointers_of(const Device& device) {
  const std::string api = device.traits().api;
  // Open MPI's name for HIP is ROCm.
  for (const std::string& name : {api, api == "hip" ? "rocm" : api}) {
    const std::string query = "MPIX_Query_" + name + "_support";
    if (const auto ask = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, query.c_str())))
      return ask() == 1;
  }
  // MPICH's other form. Its constants count CUDA, Level Zero and HIP from zero.
  const auto ask =
      reinterpret_cast<int (*)(int, int*)>(dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support"));
  int supported = 0;
  return ask != nullptr &&
         ask(api == "cuda" ? 0
             : api == "ze" ? 1
                           : 2,
             &supported) == MPI_SUCCESS &&
         supported != 0;
}

}  // namespace gpuio::native
