// gpuio-run: runs a program with gpuio preloaded.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <string>

#include "support/parse.hpp"
#include "tools/cli/command_line.hpp"
#include "tools/run/mpi_check.hpp"
#include "tools/run/preload.hpp"

namespace {

constexpr int kOwnFailure = 125;
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

constexpr const char* kIntroduction =
    R"(Runs a program with gpuio preloaded, so that its MPI-IO calls take GPU buffers.
It goes after the MPI's launcher:

  mpiexec -n 2 gpuio-run [OPTIONS] [--] PROGRAM [ARGUMENT]...

Libraries already in LD_PRELOAD stay, after gpuio's; Darshan goes before them.
PROGRAM keeps its own MPI, and Python keeps mpi4py's. If that MPI has another
ABI than gpuio's, PROGRAM is refused.
)";

constexpr const char* kFooter =
    R"(The exit status is PROGRAM's, or 125 if gpuio-run fails, 126 if PROGRAM cannot
be run, and 127 if it is not found.)";

int fail(int status, const std::string& message) {
  std::fprintf(stderr, "gpuio-run: %s\n", message.c_str());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  namespace tools = gpuio::tools;
  bool check = true;
  bool explain_crash = false;
  const std::vector<tools::Option> options{
      {"--write-behind", "SIZE",
       "let each rank's writes return once they are in this much host memory",
       [](const std::string& size) {
         if (!gpuio::parse_size(size)) throw tools::Accepts("a size such as 512M or 2G");
         setenv("GPUIO_WRITE_BEHIND", size.c_str(), 1);
       }},
      {"--explain-crash", "", "if the CPU touches device memory, say which function did",
       [&](const std::string&) { explain_crash = true; }},
      {"--no-mpi-check", "", "run PROGRAM whatever its MPI",
       [&](const std::string&) { check = false; }}};
  int program = 0;
  try {
    const auto rest =
        tools::parse({"gpuio-run", kIntroduction, options, kFooter, true}, argc, argv);
    if (!rest) return 0;
    program = argc - static_cast<int>(rest->size());
  } catch (const std::exception& error) {
    return fail(kOwnFailure, error.what() + std::string("; see gpuio-run --help"));
  }
  if (program >= argc) return fail(kOwnFailure, "no program given; see gpuio-run --help");

  try {
    if (explain_crash) tools::preload_first(tools::installed("libgpuio-crash.so"));
    tools::preload_frontends();
  } catch (const std::exception& error) {
    return fail(kOwnFailure, error.what());
  }
  try {
    if (check) tools::keep_libraries_of(argv[program]);
  } catch (const std::exception& error) {
    return fail(kOwnFailure, error.what() + std::string("; --no-mpi-check runs it anyway"));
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
