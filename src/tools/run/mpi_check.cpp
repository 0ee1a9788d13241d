#include "tools/run/mpi_check.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "tools/mpi_abi.hpp"
#include "tools/run/dependencies.hpp"
#include "tools/run/preload.hpp"
#include "tools/run/python.hpp"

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

std::optional<Mpi> first_mpi(const std::vector<Dependency>& libraries) {
  for (const Dependency& library : libraries) {
    if (const auto abi = mpi_abi_of(library.name)) return Mpi{library, *abi};
  }
  return std::nullopt;
}

// With its links followed, so that its name has its whole version. Empty if there is none.
fs::path file_of(const std::vector<Dependency>& libraries, const std::string& name) {
  for (const Dependency& library : libraries) {
    if (is_named(library.path, name)) return fs::weakly_canonical(library.path);
  }
  return {};
}

std::string without_gpuio(std::string preload) {
  std::replace(preload.begin(), preload.end(), ' ', ':');
  std::istringstream libraries(preload);
  std::string others;
  for (std::string library; std::getline(libraries, library, ':');) {
    if (!is_named(library, "libgpuio")) others += library + ':';
  }
  return others;
}

// Of two libraries with one ABI, the first takes every call, gpuio's too. A preload comes before
// any library's dependencies.
void keep_mpi(const fs::path& program, const Mpi& theirs, const Mpi& ours) {
  if (theirs.abi != ours.abi) {
    throw std::runtime_error("'" + program.string() + "' uses " + theirs.describe() +
                             ", but this gpuio was built for " + ours.describe() +
                             ". Build gpuio with that MPI's MPICXX, or the program with this MPI");
  }
  std::error_code ignored;
  const std::string& path = theirs.library.path;
  if (path.empty() || fs::equivalent(path, ours.library.path, ignored)) return;
  const auto first = first_mpi(dependencies_of(program, current_preload()));
  if (!first || !fs::equivalent(path, first->library.path, ignored)) preload_last(path);
}

// The highest of the library's symbol versions, such as GLIBCXX_3.4.30. A copy's name may not tell.
std::string newest_version(const fs::path& library, const std::string& prefix) {
  std::ifstream file(library, std::ios::binary);
  std::string newest;
  for (std::string word; std::getline(file, word, '\0');) {
    if (word.rfind(prefix, 0) == 0 && std::isdigit(word[prefix.size()] & 0xff) != 0 &&
        strverscmp(word.c_str(), newest.c_str()) > 0)
      newest = word;
  }
  return newest;
}

// A process has one copy of each of GCC's runtime libraries, and only the newer serves both sides.
void keep_newer_runtime(const fs::path& program, const std::vector<Dependency>& theirs,
                        const std::vector<Dependency>& ours) {
  for (const auto& [name, prefix] :
       {std::pair{"libstdc++.so", "GLIBCXX_"}, {"libgcc_s.so", "GCC_"}}) {
    const fs::path their = file_of(theirs, name);
    const fs::path our = file_of(ours, name);
    if (their.empty() || our.empty() || their == our) continue;
    const bool ours_is_newer =
        strverscmp(newest_version(our, prefix).c_str(), newest_version(their, prefix).c_str()) > 0;
    const fs::path& newer = ours_is_newer ? our : their;
    if (file_of(dependencies_of(program, current_preload()), name) != newer) preload_last(newer);
  }
}

bool is_later_rank() {
  for (const char* name : {"PMI_RANK", "PMIX_RANK", "PALS_RANKID", "SLURM_PROCID"}) {
    if (const char* rank = std::getenv(name)) return std::strcmp(rank, "0") != 0;
  }
  return false;
}

void warn_of_missing_wrappers(const std::string& program,
                              const std::vector<Dependency>& libraries) {
  for (const std::string name : {"hdf5", "pnetcdf", "netcdf"}) {
    const std::string wrapper = "libgpuio-" + name + ".so";
    if (is_later_rank() || file_of(libraries, "lib" + name).empty() ||
        fs::exists(library_folder() / wrapper)) {
      continue;
    }
    std::fprintf(stderr,
                 "gpuio-run: warning: '%s' uses lib%s, but this gpuio has no %s, so device buffers "
                 "may crash that library. Configure gpuio with --with-%s\n",
                 program.c_str(), name.c_str(), wrapper.c_str(), name.c_str());
  }
}

}  // namespace

void keep_libraries_of(const std::string& program) {
  const auto path = find_program(program);
  if (!path) return;
  const std::string others = without_gpuio(current_preload());
  std::vector<Dependency> theirs = dependencies_of(*path, others);
  for (const Dependency& library : theirs) {
    if (is_named(library.path, kProfiler)) preload_first(library.path);
  }
  warn_of_missing_wrappers(program, theirs);
  const std::vector<Dependency> late = late_libraries_of(*path, others);
  theirs.insert(theirs.end(), late.begin(), late.end());
  const auto their_mpi = first_mpi(theirs);
  const auto ours = dependencies_of("/proc/self/exe", library_folder() / "libgpuio.so");
  if (const auto our_mpi = first_mpi(ours); their_mpi && our_mpi)
    keep_mpi(*path, *their_mpi, *our_mpi);
  keep_newer_runtime(*path, theirs, ours);
}

}  // namespace gpuio::tools
