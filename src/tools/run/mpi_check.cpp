#include "tools/run/mpi_check.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "tools/mpi_abi.hpp"
#include "tools/run/dependencies.hpp"
#include "tools/run/preload.hpp"

namespace gpuio::tools {
namespace {

namespace fs = std::filesystem;

bool is_runnable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_runnable(name) ? std::optional(name) : std::nullopt;
  }
  const char* variable = std::getenv("PATH");
  std::istringstream folders(std::string(variable != nullptr ? variable : "/bin:/usr/bin") + ':');
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (is_runnable(fs::path(folder) / name)) return fs::path(folder) / name;
  }
  return std::nullopt;
}

struct Mpi {
  Dependency library;
  std::string abi;

  std::string describe() const {
    return (library.path.empty() ? library.name : library.path) + " (ABI: " + abi + ")";
  }
};

std::vector<Mpi> mpis_of(const fs::path& program, const std::string& preload) {
  std::vector<Mpi> found;
  for (const Dependency& library : dependencies_of(program, preload)) {
    if (const auto abi = mpi_abi_of(library.name)) found.push_back({library, *abi});
  }
  return found;
}

std::string without_gpuio(std::string preload) {
  std::replace(preload.begin(), preload.end(), ' ', ':');
  std::istringstream libraries(preload);
  std::string others;
  for (std::string library; std::getline(libraries, library, ':');) {
    if (fs::path(library).filename().string().rfind("libgpuio", 0) != 0) others += library + ':';
  }
  return others;
}

}  // namespace

void check_mpi_of(const std::string& program) {
  const auto path = find_program(program);
  if (!path) return;
  // gpuio brings one MPI, so the usual program costs one question to the loader.
  const std::vector<Mpi> together = mpis_of(*path, current_preload());
  if (together.size() < 2) return;
  const std::vector<Mpi> programs = mpis_of(*path, without_gpuio(current_preload()));
  const std::vector<Mpi> gpuios = mpis_of("/proc/self/exe", library_folder() / "libgpuio.so");
  if (programs.empty() || gpuios.empty()) return;
  const Mpi& theirs = programs.front();
  const Mpi& ours = gpuios.front();

  if (theirs.abi != ours.abi) {
    throw std::runtime_error("'" + program + "' uses " + theirs.describe() +
                             ", but this gpuio was built for " + ours.describe() +
                             ". Build gpuio with that MPI's MPICXX, or the program with this MPI");
  }
  // Of two libraries with one ABI, the first takes every call, gpuio's too.
  if (!theirs.library.path.empty() && together.front().library.path != theirs.library.path) {
    throw std::runtime_error("'" + program + "' uses " + theirs.describe() + ", but gpuio's " +
                             ours.describe() + " would be loaded first and take its calls. Set " +
                             "LD_PRELOAD=" + theirs.library.path +
                             ", or build gpuio with that MPI's MPICXX");
  }
}

}  // namespace gpuio::tools
