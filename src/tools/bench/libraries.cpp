#include "tools/bench/libraries.hpp"

#include "tools/library.hpp"
#include "tools/run/preload.hpp"

namespace gpuio::bench {
namespace {

std::string library_of(const std::string& workload) {
  return workload.substr(0, workload.find('-'));
}

struct Module {
  explicit Module(const std::string& workload)
      : library(tools::library_folder() / ("gpuio-bench-" + library_of(workload) + ".so")) {}

  tools::Library library;
  GPUIO_TOOL_SYMBOL(gpuio_bench_new);
};

}  // namespace

std::string why_not_in_library(const std::string& workload) {
  try {
    const Module loaded(workload);
  } catch (const std::runtime_error& error) {
    return "needs a build with " + library_of(workload) + ": " + error.what();
  }
  const std::string wrapper = "libgpuio-" + library_of(workload) + ".so";
  if (dlopen((wrapper + ".0").c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) return "";
  return "needs " + wrapper + " preloaded";
}

std::unique_ptr<Experiment> library_experiment(const Experiment::Stage& stage) {
  return std::unique_ptr<Experiment>(Module(stage.workload).gpuio_bench_new(stage));
}

}  // namespace gpuio::bench
