#pragma once

#include <cstddef>
#include <string>

namespace gpuio::bench {

// One line on standard error that rank 0 rewrites, if that is a terminal. Elsewhere, as behind most
// launchers, kAlways prints a line for each step.
class Progress {
 public:
  enum When { kOnTerminal, kAlways };

  explicit Progress(std::size_t workloads, When when = kOnTerminal);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void start_workload(const std::string& name);
  void show(const std::string& step);
  void clear();

 private:
  bool rewrites_;
  bool visible_;
  bool showing_ = false;
  std::size_t workloads_;
  std::size_t started_ = 0;
};

}  // namespace gpuio::bench
