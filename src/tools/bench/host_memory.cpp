#include "tools/bench/host_memory.hpp"

#include <malloc.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "tools/bench/proc.hpp"

namespace gpuio::bench {
namespace {

double status_bytes(const std::string& key) {
  return std::stod(proc_field("/proc/self/status", key).value_or("0")) * 1024;
}

// Free pages that malloc still holds would hide the next allocation.
double resident_in_use() {
  malloc_trim(0);
  return status_bytes("VmRSS");
}

bool reset_high_water_mark() {
  std::ofstream control("/proc/self/clear_refs");
  return static_cast<bool>(control << '5' << std::flush);
}

}  // namespace

std::optional<Growth> measure_growth(const std::function<void()>& work) {
  const double before = resident_in_use();
  const bool was_reset = reset_high_water_mark();
  work();
  if (!was_reset) return std::nullopt;
  const double peak = status_bytes("VmHWM");
  return Growth{std::max(0.0, peak - before), std::max(0.0, resident_in_use() - before)};
}

}  // namespace gpuio::bench
