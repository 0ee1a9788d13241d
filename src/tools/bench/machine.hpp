#pragma once

#include <string>

#include "tools/gpu/app_gpu.hpp"

namespace gpuio::bench {

// What the figures were measured on.
struct Machine {
  std::string device;
  std::string device_api;
  std::string cpu;
  unsigned cpu_threads = 0;
  std::string mpi;
  int ranks = 0;
  int nodes = 0;
  std::string file_system;
  std::string door;  // The library that takes gpuio's calls.
};

// The first line of the MPI's version text, up to Open MPI's build details.
std::string mpi_name();

// Its type, such as ext4.
std::string file_system_of(const std::string& folder);

// Collective.
Machine describe_machine(const tools::AppGpu& gpu, const std::string& folder);

}  // namespace gpuio::bench
