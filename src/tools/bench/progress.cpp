#include "tools/bench/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "tools/bench/mpi.hpp"

namespace gpuio::bench {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

bool on_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (kind == nullptr || std::string(kind) != "dumb");
}

// A line that wraps cannot be erased.
int room() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1 : 79;
}

}  // namespace

Progress::Progress(std::size_t workloads, When when)
    : rewrites_(on_terminal()),
      visible_(world_rank() == 0 && (rewrites_ || when == kAlways)),
      workloads_(workloads) {}

void Progress::start_workload(const std::string& name) {
  ++started_;
  show(name + ": preparing");
}

void Progress::show(const std::string& step) {
  if (!visible_) return;
  const std::string line =
      '[' + std::to_string(started_) + '/' + std::to_string(workloads_) + "] " + step;
  if (!rewrites_) {
    std::fprintf(stderr, "%s\n", line.c_str());
    return;
  }
  std::fprintf(stderr, "%s%.*s", kEraseLine, room(), line.c_str());
  showing_ = true;
}

void Progress::clear() {
  if (showing_) std::fputs(kEraseLine, stderr);
  showing_ = false;
}

}  // namespace gpuio::bench
