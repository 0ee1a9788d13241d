#include "tools/bench/machine.hpp"

#include <mntent.h>

#include <array>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "tools/bench/mpi.hpp"
#include "tools/bench/proc.hpp"

namespace gpuio::bench {

namespace fs = std::filesystem;

std::string mpi_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> buffer{};
  int length = 0;
  MPI_Get_library_version(buffer.data(), &length);
  const std::string text = buffer.data();
  std::istringstream words(text.substr(0, text.find_first_of(",\n")));
  std::string name;
  for (std::string word; words >> word;) {
    if (word != "Version:") name += (name.empty() ? "" : " ") + word;
  }
  return name;
}

std::string file_system_of(const std::string& folder) {
  if (!fs::is_directory(folder)) throw std::runtime_error("'" + folder + "' is not a folder");
  const std::string path = fs::canonical(folder) / "";
  std::string type = "unknown";
  FILE* mounts = setmntent("/proc/self/mounts", "r");
  if (mounts == nullptr) return type;
  std::size_t longest = 0;
  while (const mntent* mount = getmntent(mounts)) {
    const std::string root = fs::path(mount->mnt_dir) / "";
    if (root.size() < longest || path.compare(0, root.size(), root) != 0) continue;
    longest = root.size();
    type = mount->mnt_type;
  }
  endmntent(mounts);
  return type;
}

Machine describe_machine(const tools::AppGpu& gpu, const std::string& folder) {
  Machine machine;
  machine.device = gpu.name();
  machine.device_api = gpu.api();
  machine.cpu = proc_field("/proc/cpuinfo", "model name").value_or("unknown");
  machine.cpu_threads = std::thread::hardware_concurrency();
  machine.mpi = mpi_name();
  machine.ranks = world_size();
  machine.nodes = node_count();
  machine.file_system = file_system_of(folder);
  machine.door = fs::path(library_of(Route::kOrdinary)).filename();
  return machine;
}

}  // namespace gpuio::bench
