// gpuio-run: runs a program with gpuio preloaded.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>
#include <string>

#include "tools/run/preload.hpp"

namespace {

constexpr int kOwnFailure = 125;
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

constexpr const char* kUsage = R"(Usage: gpuio-run [--] PROGRAM [ARGUMENT]...

Runs PROGRAM with gpuio preloaded, so that its MPI-IO calls take GPU buffers.
It goes after the MPI's launcher:

  mpiexec -n 2 gpuio-run ./app

Libraries already in LD_PRELOAD stay, after gpuio's.

  -h, --help     print this text
      --version  print the version

The exit status is PROGRAM's, or 125 if gpuio-run fails, 126 if PROGRAM cannot
be run, and 127 if it is not found.
)";

int fail(int status, const std::string& message) {
  std::fprintf(stderr, "gpuio-run: %s\n", message.c_str());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string first = argc > 1 ? argv[1] : "";
  if (first == "--help" || first == "-h") {
    std::fputs(kUsage, stdout);
    return 0;
  }
  if (first == "--version") {
    std::puts("gpuio-run " PACKAGE_VERSION);
    return 0;
  }
  if (first != "--" && first[0] == '-') {
    return fail(kOwnFailure, "unknown option '" + first + "'; see gpuio-run --help");
  }
  const int program = first == "--" ? 2 : 1;
  if (program >= argc) return fail(kOwnFailure, "no program given; see gpuio-run --help");

  try {
    gpuio::tools::preload_doors();
  } catch (const std::exception& error) {
    return fail(kOwnFailure, error.what());
  }

  execvp(argv[program], argv + program);
  const int error = errno;
  const std::string name = argv[program];
  std::string message = "cannot run '" + name + "': " + std::strerror(error);
  if (error == ENOENT && name.find('/') == std::string::npos && access(name.c_str(), X_OK) == 0) {
    message += "; did you mean ./" + name + "?";
  }
  return fail(error == ENOENT ? kNotFound : kCannotRun, message);
}
