#include "tools/gpu/app_gpu.hpp"

#include <stdexcept>
#include <vector>

#include "tools/gpu/vendors.hpp"

namespace gpuio::tools {
namespace {

struct Vendor {
  std::string name;
  std::unique_ptr<AppGpu> (*open)(int ordinal);
};

std::vector<Vendor> built_vendors() {
  return {
#ifdef GPUIO_HAVE_CUDA
      {"cuda", open_cuda},
#endif
#ifdef GPUIO_HAVE_ZE
      {"ze", open_level_zero},
#endif
#ifdef GPUIO_HAVE_HIP
      {"hip", open_hip},
#endif
  };
}

}  // namespace

std::unique_ptr<AppGpu> open_app_gpu(std::string_view vendor, int ordinal) {
  std::string reasons;
  for (const Vendor& candidate : built_vendors()) {
    if (vendor != "auto" && vendor != candidate.name) continue;
    try {
      return candidate.open(ordinal);
    } catch (const std::runtime_error& error) {
      reasons += "\n  " + candidate.name + ": " + error.what();
    }
  }
  if (reasons.empty()) reasons = ": this build has no support for '" + std::string(vendor) + "'";
  throw std::runtime_error("found no GPU" + reasons);
}

}  // namespace gpuio::tools
