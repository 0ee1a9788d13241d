#include "tools/run/preload.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace gpuio::tools {
namespace {

namespace fs = std::filesystem;

// In the order they are preloaded.
constexpr std::array kDoors{"libgpuio-pnetcdf.so", "libgpuio-hdf5.so", "libgpuio.so"};

std::vector<std::string> installed_doors() {
  const fs::path folder = library_folder();
  std::vector<std::string> doors;
  for (const char* name : kDoors) {
    if (fs::exists(folder / name)) doors.push_back(folder / name);
  }
  if (!fs::exists(folder / kDoors.back())) {
    throw std::runtime_error("cannot find " + (folder / kDoors.back()).string() +
                             ": the installation is incomplete");
  }
  if (folder.string().find_first_of(": ") != std::string::npos) {
    throw std::runtime_error("cannot preload from '" + folder.string() +
                             "': LD_PRELOAD has no way to quote a space or a colon");
  }
  return doors;
}

bool names(std::string list, const std::string& library) {
  std::replace(list.begin(), list.end(), ' ', ':');
  return (':' + list + ':').find(':' + library + ':') != std::string::npos;
}

}  // namespace

fs::path library_folder() {
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  fs::path in_build_tree = here.parent_path() / ".libs";
  if (fs::exists(in_build_tree)) return in_build_tree;
  return (here / fs::path(GPUIO_LIBDIR).lexically_relative(GPUIO_BINDIR)).lexically_normal();
}

std::string current_preload() {
  const char* variable = std::getenv("LD_PRELOAD");
  return variable != nullptr ? variable : "";
}

bool preload_doors() {
  const std::string existing = current_preload();
  std::string added;
  for (const std::string& door : installed_doors()) {
    if (!names(existing, door)) added += door + ':';
  }
  if (added.empty()) return false;
  if (existing.empty()) added.pop_back();
  setenv("LD_PRELOAD", (added + existing).c_str(), 1);
  return true;
}

}  // namespace gpuio::tools
