#include "tools/info/check.hpp"

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "tools/bench/libraries.hpp"
#include "tools/bench/machine.hpp"
#include "tools/bench/statistics.hpp"
#include "tools/info/problem.hpp"
#include "tools/info/round_trip.hpp"
#include "tools/library.hpp"

namespace gpuio::info {
namespace {

constexpr const char* kOpenFix =
    "the MPI cannot use this file: check that its MPI-IO supports the file system";

struct Trip {
  const char* name;
  Call call;
  bench::Hints hints = {};
  std::string fast_path = {};  // As the statistics name it.
  const char* without_it = "";
};

const std::vector<Trip>& trips() {
  static const std::vector<Trip> table = {
      {"independent", Call::kIndependent},
      {"collective", Call::kCollective},
      {"nonblocking",
       Call::kNonblocking,
       {},
       "background",
       "nonblocking calls will overlap nothing; that takes gpuio_background, a POSIX file system, "
       "and on Open MPI MPI_THREAD_MULTIPLE"},
      {"direct",
       Call::kIndependent,
       {{"gpuio_direct", "true"}, {"gpuio_cufile", "false"}},
       "direct",
       "gpuio_direct will have no effect; it takes a POSIX file system that allows "
       "O_DIRECT"},
  };
  return table;
}

void say(const char* verdict, const char* step, const std::string& text) {
  if (bench::world_rank() != 0) return;
  std::printf("%-7s%-13s%s\n", verdict, step, text.c_str());
  std::fflush(stdout);
}

std::unique_ptr<tools::AppGpu> open_gpu(const std::string& option) {
  std::string reasons;
  std::string fix = "configure gpuio with --with-cuda, --with-level-zero or --with-hip";
  bool has_driver = false;
  for (const tools::GpuApi& api : tools::gpu_apis()) {
    if (option != "auto" && option != api.option) continue;
    reasons += "; " + api.title + ": ";
    if (api.open == nullptr) {
      reasons += "not in this build";
      continue;
    }
    try {
      return api.open(bench::world_rank());
    } catch (const tools::LibraryNotLoaded& error) {
      reasons += std::string("no driver (") + error.what() + ')';
      fix = "run on a node with a GPU driver, or add its folder to LD_LIBRARY_PATH";
    } catch (const std::runtime_error& error) {
      reasons += std::string("no usable device (") + error.what() + ')';
      has_driver = true;
    }
  }
  if (has_driver) {
    fix =
        "run on a node with a GPU and its driver, ask the scheduler for one, and check "
        "CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES or ZE_AFFINITY_MASK";
  }
  throw Problem("found no GPU" + reasons, fix);
}

// Asked before any device pointer is passed, since the MPI alone may crash on one.
void require_gpuio(const TrialFile& trial, bool preloaded) {
  together(kOpenFix, [&] {
    if (bench::use_of_path("host", trial.path(), {}, [](bench::File&) {}) ||
        bench::world_rank() != 0) {
      return;
    }
    const char* hints = std::getenv("ROMIO_HINTS");
    std::string fix =
        std::string(
            "gpuio is disabled: unset GPUIO_ENABLE on every rank, or remove gpuio_enable from ") +
        (hints != nullptr ? hints : "/etc/romio-hints");
    if (!preloaded)
      fix = "leave out --door none, unless this MPI has the ROMIO driver; else " + fix;
    throw Problem("gpuio does not handle the file", fix);
  });
}

void run(const Trip& trip, tools::AppGpu& gpu, const TrialFile& trial) {
  std::optional<bench::PathUse> use;
  together(kOpenFix, [&] {
    use = bench::use_of_path(trip.fast_path, trial.path(), trip.hints,
                             [&](bench::File& file) { round_trip(trip.call, gpu, trial, file); });
  });
  if (trip.fast_path.empty() || !use || use->bytes > 0) {
    say("ok", trip.name, "written, read back and verified");
    return;
  }
  say("note", trip.name, "verified, but not on the " + trip.fast_path + " path: " + use->reasons);
  say("", "", trip.without_it);
}

// Doubles that are stored as floats, which no library could take without its wrapper.
void run_library(const char* title, const std::string& workload, tools::AppGpu& gpu,
                 const TrialFile& trial) {
  const std::string why_not = bench::why_not_in_library(workload);
  int absent = why_not.empty() ? 0 : 1;
  MPI_Allreduce(MPI_IN_PLACE, &absent, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (absent != 0) return say("note", title, "not tried: it " + why_not);
  together("check that this library works on host memory, with this MPI and file system", [&] {
    const bench::Hints none;
    const auto experiment = bench::library_experiment({workload, gpu, trial.path(), none, 1e-3});
    for (const auto direction : {bench::Direction::kWrite, bench::Direction::kRead})
      experiment->verify(direction, [&] { experiment->run(0, direction); });
  });
  say("ok", title, "written as floats, read back and verified");
}

}  // namespace

bool check(const Options& options) {
  const char* step = "folder";
  try {
    const TrialFile trial(options.folder);
    std::string file_system;
    together("name a folder that every rank can see", [&] {
      clear(trial);
      file_system = bench::file_system_of(options.folder);
    });
    const int ranks = bench::world_size();
    say("ok", step,
        options.folder + " (" + file_system + "), written by " + std::to_string(ranks) +
            (ranks == 1 ? " rank" : " ranks"));

    step = "gpuio";
    require_gpuio(trial, options.preload);
    say("ok", step, "through " + bench::library_of(bench::Route::kOrdinary));

    step = "GPU";
    std::unique_ptr<tools::AppGpu> gpu;
    std::string device;
    together("check the GPU's driver", [&] {
      gpu = open_gpu(options.gpu);
      device = gpu->name() + " (" + gpu->api() + ")";
    });
    say("ok", step, device);

    for (const Trip& trip : trips()) {
      step = trip.name;
      run(trip, *gpu, trial);
    }
    for (const auto& [title, workload] : {std::pair{"HDF5", "hdf5-float"},
                                          {"PnetCDF", "pnetcdf-float"},
                                          {"netCDF", "netcdf-float"}}) {
      step = title;
      run_library(title, workload, *gpu, trial);
    }
    return true;
  } catch (const Problem& problem) {
    say("FAILED", step, problem.what());
    say("fix", "", problem.fix);
    return false;
  }
}

}  // namespace gpuio::info
