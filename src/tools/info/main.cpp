// gpuio-info: describes an installation, or checks it in a folder.
#include <mpi.h>

#include <cstdio>
#include <exception>

#include "tools/bench/door.hpp"
#include "tools/bench/mpi.hpp"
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
    if (options.action == Options::Action::kCheck) {
      status = check(options) ? 0 : kFailure;
    } else if (bench::world_rank() == 0) {
      print_listing();
    }
  } catch (const std::exception& error) {
    status = report(error);
    if (bench::world_size() > 1) MPI_Abort(MPI_COMM_WORLD, status);
  }
  std::fflush(stdout);
  MPI_Finalize();
  return status;
}

int run(const Options& options, char** argv) {
  switch (options.action) {
    case Options::Action::kHelp:
      print_help();
      return 0;
    case Options::Action::kVersion:
      std::puts("gpuio-info " PACKAGE_VERSION);
      return 0;
    case Options::Action::kCheck:
      if (options.preload) bench::restart_with_gpuio(argv);
      break;
    case Options::Action::kList:
      break;
  }
  return run_under_mpi(options);
}

}  // namespace
}  // namespace gpuio::info

int main(int argc, char** argv) {
  namespace info = gpuio::info;
  try {
    return info::run(info::parse_options({argv + 1, argv + argc}), argv);
  } catch (const info::UsageError& error) {
    std::fprintf(stderr, "gpuio-info: %s; see gpuio-info --help\n", error.what());
    return info::kBadUsage;
  } catch (const std::exception& error) {
    return info::report(error);
  }
}
