#pragma once

#include <dlfcn.h>
#include <mpi.h>

#include <array>
#include <cstdlib>
#include <string>
#include <string_view>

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

// Whether an MPI that takes device pointers also sends from the device, by its library version. One
// that copies each message to the host would gain nothing over a node's merged messages.
inline bool sends_from_device(std::string_view version) {
  const auto on = [](const char* variable) {
    const char* value = std::getenv(variable);
    const std::string_view text = value != nullptr ? value : "";
    return text == "1" || text == "true" || text == "yes" || text == "on";
  };
  if (version.find("CRAY MPICH") != std::string_view::npos) return on("MPICH_GPU_SUPPORT_ENABLED");
  const std::size_t device = version.find("MPICH Device:");
  if (device == std::string_view::npos) return true;
  const std::string_view line = version.substr(device, version.find('\n', device) - device);
  return line.find("ch4:ofi") == std::string_view::npos || on("MPIR_CVAR_CH4_OFI_ENABLE_HMEM") ||
         on("MPICH_CH4_OFI_ENABLE_HMEM");
}

inline bool mpi_sends_from(const std::string& api) {
  static const bool from_device = [] {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
    int length = 0;
    PMPI_Get_library_version(version.data(), &length);
    return sends_from_device(version.data());
  }();
  return from_device && mpi_takes_pointers_of(api);
}

}  // namespace gpuio::twophase
