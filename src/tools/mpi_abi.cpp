#include "tools/mpi_abi.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace gpuio::tools {
namespace {

// HPE Cray's MPICH has a library for each compiler, some with a version: libmpi_gnu_123.so.12.
bool is_cray_mpich(const std::string& stem) {
  constexpr std::array<std::string_view, 6> kCompilers{"cray",   "gnu",  "intel",
                                                       "nvidia", "aocc", "amd"};
  return std::any_of(kCompilers.begin(), kCompilers.end(), [&](std::string_view compiler) {
    return (stem + '_').rfind("libmpi_" + std::string(compiler) + '_', 0) == 0;
  });
}

}  // namespace

std::optional<std::string> mpi_abi_of(const std::string& library) {
  const std::string name = library.substr(library.rfind('/') + 1);
  const std::size_t suffix = name.find(".so.");
  if (suffix == std::string::npos) return std::nullopt;
  const std::string stem = name.substr(0, suffix);
  const std::string version = name.substr(suffix + 4);
  const std::string major = version.substr(0, version.find('.'));

  if (stem == "libmpi_abi") return "standard MPI " + major;
  if (stem == "libmpi_ibm") return "Spectrum MPI " + major;
  if (stem == "libmpich" || is_cray_mpich(stem)) return "MPICH " + major;
  if (stem != "libmpi") return std::nullopt;
  // An MPICH built from its repository has the version 0.
  if (major == "12" || major == "0") return "MPICH " + major;
  return (major == "20" || major == "40" || major == "80" ? "Open MPI " : "libmpi ") + major;
}

}  // namespace gpuio::tools
