// The ways to get a buffer to a file and back. A new method is a function and a row in methods.cpp.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "tools/bench/mpi.hpp"
#include "tools/bench/workloads.hpp"
#include "tools/gpu/app_gpu.hpp"

namespace gpuio::bench {

// What a method works with. All of it outlives the method's Call.
struct Setting {
  const Job& job;
  Direction direction;
  tools::AppGpu& gpu;
  File& file;
};

// Makes one of the job's calls, and owns whatever the method keeps between them.
using Call = std::function<void(std::byte* buffer, std::size_t file_offset)>;

struct Method {
  std::string name;
  std::string summary;
  Route route;
  bool always_on_host;
  bool (*applies_to)(const Job&, const tools::AppGpu&);
  Call (*prepare)(const Setting&);
  Hints hints = {};  // These override the user's.
  bool by_default = true;
};

// gpuio is the first; the others are compared with it.
const std::vector<Method>& methods();

}  // namespace gpuio::bench
