#include "tools/bench/restart.hpp"

#include <link.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "tools/run/preload.hpp"

namespace gpuio::bench {
namespace {

// Who defines MPI_File_write_at does not tell: it may be a profiler, with or without gpuio behind.
bool gpuio_is_loaded() {
  const auto is_gpuio = [](dl_phdr_info* library, std::size_t, void*) {
    return std::strstr(library->dlpi_name, "/libgpuio.so") != nullptr ? 1 : 0;
  };
  return dl_iterate_phdr(is_gpuio, nullptr) != 0;
}

}  // namespace

void restart_with_gpuio(char** argv) {
  if (gpuio_is_loaded()) return;
  if (!tools::preload_frontends()) {
    throw std::runtime_error("libgpuio.so is in LD_PRELOAD, but the loader did not load it");
  }
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), argv);
  throw std::system_error(errno, std::generic_category(), "cannot restart with gpuio preloaded");
}

}  // namespace gpuio::bench
