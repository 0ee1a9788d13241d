// gpuio-bench: times gpuio against copying by hand. It links no part of gpuio.
#include <mpi.h>

#include <cstdio>
#include <exception>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "support/end_job.hpp"
#include "tools/bench/json.hpp"
#include "tools/bench/machine.hpp"
#include "tools/bench/options.hpp"
#include "tools/bench/progress.hpp"
#include "tools/bench/restart.hpp"
#include "tools/bench/svg.hpp"
#include "tools/bench/sweep.hpp"
#include "tools/bench/table.hpp"
#include "tools/bench/timing.hpp"
#include "tools/bench/tune.hpp"
#include "tools/cli/command_line.hpp"

namespace gpuio::bench {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

void write_file(const std::string& path, const std::string& text, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  if (!(file << text << std::flush)) throw std::runtime_error("cannot write '" + path + "'");
}

void draw_saved_runs(const Options& options) {
  Chart chart;
  for (const std::string& path : options.saved_runs) {
    std::ostringstream json;
    if (!(json << std::ifstream(path).rdbuf())) {
      throw std::runtime_error("cannot read '" + path + "', or it is empty");
    }
    try {
      chart.add_run(json.str(), options);
    } catch (const std::exception& error) {
      throw std::runtime_error("'" + path + "' is not what --json writes: " + error.what());
    }
  }
  write_file(options.chart, to_svg(chart), std::ios::trunc);
}

void save(const Options& options, const std::string& json) {
  if (!options.json.empty()) write_file(options.json, json, std::ios::trunc);
  if (options.chart.empty()) return;
  Chart chart;
  chart.add_run(json, options);
  write_file(options.chart, to_svg(chart), std::ios::trunc);
}

std::vector<Workload> workloads_to_run(const Options& options) {
  const bool named = !options.workloads.empty();
  std::vector<Workload> chosen;
  for (const Workload& workload : named ? options.workloads : workloads()) {
    if (!named && !workload.by_default) continue;
    std::string why_not;
    if (world_size() < workload.least_ranks) {
      why_not = "needs mpiexec -n " + std::to_string(workload.least_ranks) + " or more";
    } else if (workload.why_not != nullptr) {
      why_not = workload.why_not();
    }
    if (!workload.reads && options.directions.front() == Direction::kRead) why_not = "only writes";
    if (why_not.empty()) {
      chosen.push_back(workload);
    } else if (named) {
      throw std::runtime_error(workload.name + ' ' + why_not);
    }
  }
  return chosen;
}

void measure(const Options& options) {
  const bool reports = world_rank() == 0;
  const std::vector<Workload> chosen = workloads_to_run(options);
  const auto gpu = tools::open_app_gpu(options.gpu, world_rank());
  const Machine machine = describe_machine(*gpu, options.dir);
  // A bad path shows now, and an earlier run's results survive a failure of this one.
  for (const std::string& path : {options.json, options.chart}) {
    if (reports && !path.empty()) write_file(path, "", std::ios::app);
  }
  if (reports) print_heading(machine, options);

  Progress progress(chosen.size());
  Timer timer(options, *gpu, progress);
  std::vector<Result> results;
  for (const Workload& workload : chosen) {
    progress.start_workload(workload.name);
    const std::vector<Result> directions = timer.measure(workload);
    progress.clear();
    if (reports && workload.name.rfind("sweep-", 0) != 0) print_workload(directions);
    results.insert(results.end(), directions.begin(), directions.end());
  }
  if (reports) options.sweep ? print_sweep(results) : print_legend();
  if (reports) save(options, to_json(machine, options, results));
}

int report(const std::exception& error) {
  std::fprintf(stderr, "gpuio-bench: %s\n", error.what());
  return kFailure;
}

int measure_under_mpi(const Options& options) {
  int level = MPI_THREAD_SINGLE;
  MPI_Init_thread(nullptr, nullptr, options.threads ? MPI_THREAD_MULTIPLE : level, &level);
  int status = 0;
  try {
    options.action == Options::Action::kTune ? tune(options) : measure(options);
  } catch (const std::exception& error) {
    status = report(error);
    if (world_size() > 1) end_job(status);
  }
  MPI_Finalize();
  return status;
}

int run(const Options& options, char** argv) {
  switch (options.action) {
    case Options::Action::kPrintDevice:
      std::puts(tools::open_app_gpu(options.gpu, 0)->name().c_str());
      break;
    case Options::Action::kDraw:
      draw_saved_runs(options);
      break;
    case Options::Action::kMeasure:
    case Options::Action::kTune:
      if (options.preload) restart_with_gpuio(argv);
      return measure_under_mpi(options);
  }
  return 0;
}

}  // namespace
}  // namespace gpuio::bench

int main(int argc, char** argv) {
  namespace bench = gpuio::bench;
  try {
    const auto options = bench::parse_options(argc, argv);
    return options ? bench::run(*options, argv) : 0;
  } catch (const gpuio::tools::UsageError& error) {
    std::fprintf(stderr, "gpuio-bench: %s; see gpuio-bench --help\n", error.what());
    return bench::kBadUsage;
  } catch (const std::exception& error) {
    return bench::report(error);
  }
}
