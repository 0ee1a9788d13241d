#include "tools/run/preload.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace gpuio::tools {
namespace {

namespace fs = std::filesystem;

// In the order they are preloaded.
constexpr std::array kFrontends{"libgpuio-netcdf.so", "libgpuio-pnetcdf.so", "libgpuio-hdf5.so",
                                "libgpuio.so"};

void check_quotable(const std::string& path) {
  if (path.find_first_of(": ") == std::string::npos) return;
  throw std::runtime_error("cannot preload from '" + path +
                           "': LD_PRELOAD has no way to quote a space or a colon");
}

std::vector<std::string> installed_frontends() {
  std::vector<std::string> frontends;
  for (const char* name : kFrontends) {
    if (name == kFrontends.back() || fs::exists(library_folder() / name))
      frontends.push_back(installed(name));
  }
  return frontends;
}

std::vector<std::string> preloaded() {
  std::string list = current_preload();
  std::replace(list.begin(), list.end(), ':', ' ');
  std::istringstream words(list);
  return {std::istream_iterator<std::string>(words), {}};
}

void move_in_preload(const std::string& library, bool to_front) {
  check_quotable(library);
  std::string others;
  for (const std::string& other : preloaded()) {
    if (other != library) others += to_front ? ':' + other : other + ':';
  }
  setenv("LD_PRELOAD", (to_front ? library + others : others + library).c_str(), 1);
}

}  // namespace

fs::path library_folder() {
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  fs::path in_build_tree = here.parent_path() / ".libs";
  if (fs::exists(in_build_tree)) return in_build_tree;
  return (here / GPUIO_LIB_FROM_BIN).lexically_normal();
}

std::string installed(const char* library) {
  std::string path = library_folder() / library;
  if (!fs::exists(path))
    throw std::runtime_error("cannot find " + path + ": the installation is incomplete");
  return path;
}

std::string current_preload() {
  const char* variable = std::getenv("LD_PRELOAD");
  return variable != nullptr ? variable : "";
}

bool is_named(const std::string& library, const std::string& name) {
  return fs::path(library).filename().string().rfind(name, 0) == 0;
}

void preload_first(const std::string& library) { move_in_preload(library, true); }

void preload_last(const std::string& library) { move_in_preload(library, false); }

bool preload_frontends() {
  const std::vector<std::string> existing = preloaded();
  const std::vector<std::string> frontends = installed_frontends();
  bool added = false;
  for (auto frontend = frontends.rbegin(); frontend != frontends.rend(); ++frontend) {
    if (std::count(existing.begin(), existing.end(), *frontend) != 0) continue;
    preload_first(*frontend);
    added = true;
  }
  for (const std::string& library : existing) {
    if (added && is_named(library, kProfiler)) preload_first(library);
  }
  return added;
}

}  // namespace gpuio::tools
