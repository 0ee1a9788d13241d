#include "tools/gpu/app_gpu.hpp"

#include <stdexcept>
#include <vector>

#include "tools/gpu/vendors.hpp"

namespace gpuio::tools {

const std::vector<GpuApi>& gpu_apis() {
  static const std::vector<GpuApi> table = {
#ifdef GPUIO_HAVE_CUDA
      {"cuda", "CUDA", open_cuda},
#else
      {"cuda", "CUDA", nullptr},
#endif
#ifdef GPUIO_HAVE_ZE
      {"ze", "Level Zero", open_level_zero},
#else
      {"ze", "Level Zero", nullptr},
#endif
#ifdef GPUIO_HAVE_HIP
      {"hip", "HIP", open_hip},
#else
      {"hip", "HIP", nullptr},
#endif
  };
  return table;
}

std::unique_ptr<AppGpu> open_app_gpu(std::string_view vendor, int ordinal) {
  std::string reasons;
  for (const GpuApi& candidate : gpu_apis()) {
    if (candidate.open == nullptr || (vendor != "auto" && vendor != candidate.option)) continue;
    try {
      return candidate.open(ordinal);
    } catch (const std::runtime_error& error) {
      reasons += "\n  " + candidate.option + ": " + error.what();
    }
  }
  if (reasons.empty()) reasons = ": this build has no support for '" + std::string(vendor) + "'";
  throw std::runtime_error("found no GPU" + reasons);
}

}  // namespace gpuio::tools
