// gpuio-info: describes an installation, or checks it in a folder.
#include <mpi.h>

#include <cstdio>
#include <exception>

#include "support/end_job.hpp"
#include "tools/bench/mpi.hpp"
#include "tools/bench/restart.hpp"
#include "tools/cli/command_line.hpp"
#include "tools/info/check.hpp"
#include "tools/info/listing.hpp"
#include "tools/info/options.hpp"

namespace gpuio::info {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

int report(const std::exception& error) {
  std::fprintf(stderr, "gpuio-info: %s\n", error.what());
  return kFailure;
}

int run_under_mpi(const Options& options) {
  MPI_Init(nullptr, nullptr);
  int status = 0;
  try {
    if (options.checks()) {
      status = check(options) ? 0 : kFailure;
    } else if (bench::world_rank() == 0) {
      print_listing();
    }
  } catch (const std::exception& error) {
    status = report(error);
    if (bench::world_size() > 1) end_job(status);
  }
  std::fflush(stdout);
  MPI_Finalize();
  return status;
}

}  // namespace
}  // namespace gpuio::info

int main(int argc, char** argv) {
  namespace info = gpuio::info;
  try {
    const auto options = info::parse_options(argc, argv);
    if (!options) return 0;
    if (options->checks() && options->preload) gpuio::bench::restart_with_gpuio(argv);
    return info::run_under_mpi(*options);
  } catch (const gpuio::tools::UsageError& error) {
    std::fprintf(stderr, "gpuio-info: %s; see gpuio-info --help\n", error.what());
    return info::kBadUsage;
  } catch (const std::exception& error) {
    return info::report(error);
  }
}
