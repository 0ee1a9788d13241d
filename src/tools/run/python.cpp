#include "tools/run/python.hpp"

#include <array>
#include <fstream>
#include <optional>
#include <sstream>

namespace gpuio::tools {
namespace {

namespace fs = std::filesystem;

// It loads mpi4py's extension without importing it, which would start MPI.
constexpr const char* kQuestion = R"(
import sys
sys.path[:] = filter(None, sys.path)
import ctypes, importlib.util
for library in (lambda: importlib.util.find_spec("mpi4py.MPI").origin, lambda: "libstdc++.so.6"):
    try:
        ctypes.CDLL(library())
    except Exception:
        pass
sys.stdout.buffer.write(open("/proc/self/maps", "rb").read())
)";

// Such as python, python3.13t or pypy3, but not python3-config.
bool is_python(const fs::path& program) {
  const std::string name = program.filename();
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789.dt") + 1);
  return stem == "python" || stem == "pypy";
}

std::optional<std::string> python_of(const fs::path& program) {
  if (is_python(program)) return program;
  std::array<char, 256> line{};
  std::ifstream(program).getline(line.data(), line.size());
  if (line[0] != '#' || line[1] != '!') return std::nullopt;
  std::istringstream words(line.data() + 2);  // As in "#!/usr/bin/env -S python3 -u".
  for (std::string word; words >> word;) {
    if (is_python(word)) return word;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Dependency> late_libraries_of(const fs::path& program, const std::string& preload) {
  const auto python = python_of(program);
  if (!python) return {};
  std::istringstream maps(output_of({*python, "-c", kQuestion}, {{"LD_PRELOAD", preload}}));
  std::vector<Dependency> found;
  for (std::string line; std::getline(maps, line);) {
    const std::size_t slash = line.find('/');
    if (slash != std::string::npos) found.push_back({line.substr(slash), line.substr(slash)});
  }
  return found;
}

}  // namespace gpuio::tools
