#include "tools/bench/table.hpp"

#include <cstdio>

namespace gpuio::bench {
namespace {

constexpr double kMebi = 1 << 20;

void print_row(const Result& result, const Measurement& measurement) {
  const bool is_gpuio = &measurement == &result.measurements.front();
  std::printf("  %-6s %-12s %10.2f %9.0f %6.0f%%", is_gpuio ? to_string(result.direction) : "",
              measurement.method.c_str(), measurement.median() * 1e3,
              result.bytes_per_second(measurement) / kMebi, measurement.spread() * 100);
  if (measurement.peak_host_bytes) {
    std::printf(" %9.1f", *measurement.peak_host_bytes / kMebi);
  } else {
    std::printf(" %9s", "unknown");
  }
  if (!is_gpuio) {
    std::printf(" %7.2f x %s", result.gpuio_speedup(measurement), measurement.method.c_str());
  }
  std::putchar('\n');
}

}  // namespace

void print_heading(const Machine& machine, const Options& options) {
  std::printf("device       %s (%s)\n", machine.device.c_str(), machine.device_api.c_str());
  std::printf("CPU          %s, %u threads\n", machine.cpu.c_str(), machine.cpu_threads);
  std::printf("MPI          %s, %d %s on %d %s, through %s\n", machine.mpi.c_str(), machine.ranks,
              machine.ranks == 1 ? "rank" : "ranks", machine.nodes,
              machine.nodes == 1 ? "node" : "nodes", machine.door.c_str());
  std::printf(
      "file system  %s; unless said otherwise, a cached file is overwritten and not synced\n",
      machine.file_system.c_str());
  for (const auto& [key, value] : options.hints) {
    std::printf("hint         %s=%s\n", key.c_str(), value.c_str());
  }
  std::printf("repetitions  %d, interleaved\n", options.repeat);
  std::fflush(stdout);
}

void print_workload(const std::vector<Result>& directions) {
  const Result& first = directions.front();
  std::printf("\n%s: %s; %.4g MiB in all\n", first.workload.c_str(), first.description.c_str(),
              static_cast<double>(first.bytes) / kMebi);
  std::printf("  %-6s %-12s %10s %9s %7s %9s    %s\n", "", "method", "median ms", "MiB/s", "spread",
              "host MiB", "gpuio's speed");
  for (const Result& result : directions) {
    for (const Measurement& measurement : result.measurements) print_row(result, measurement);
    if (!result.note.empty()) std::printf("         %s\n", result.note.c_str());
  }
  std::fflush(stdout);
}

void print_legend() {
  std::puts(
      "\nspread: the distance between the quartiles, over the median.\n"
      "host MiB: a rank's peak growth, with the buffers that the method keeps.\n"
      "All bytes that MPI-IO moved were verified against POSIX reads, or HDF5's on host memory.");
}

}  // namespace gpuio::bench
