#include "tools/bench/hdf5.hpp"

#include "tools/library.hpp"
#include "tools/run/preload.hpp"

namespace gpuio::bench {
namespace {

// Global, so that the module's calls and the door both find its HDF5.
struct Module {
  tools::Library library{tools::library_folder() / "gpuio-bench-hdf5.so", RTLD_GLOBAL};
  GPUIO_TOOL_SYMBOL(gpuio_bench_new_hdf5);
};

}  // namespace

std::string why_no_hdf5() {
  try {
    Module();
  } catch (const std::runtime_error& error) {
    return std::string("needs a build with HDF5: ") + error.what();
  }
  if (dlsym(RTLD_DEFAULT, "__wrap_H5Dwrite") != nullptr) return "";
  return "needs libgpuio-hdf5.so preloaded";
}

std::unique_ptr<Experiment> hdf5_experiment(const Experiment::Stage& stage) {
  return std::unique_ptr<Experiment>(Module().gpuio_bench_new_hdf5(stage));
}

}  // namespace gpuio::bench
