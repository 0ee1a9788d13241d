#include "tools/bench/chart.hpp"

#include <algorithm>
#include <iomanip>
#include <optional>
#include <sstream>
#include <tuple>

#include "tools/bench/json.hpp"

namespace gpuio::bench {
namespace {

// These move no device memory, or are gpuio again, so they stand in only if no other has run.
bool is_reference(const std::string& method) {
  return method == "host" || method == "fio" || method == "auto";
}

std::optional<Chart::Pair> pair_of(const SavedResult& result) {
  const auto merit = [](const std::string& method, double speed) {
    return std::tuple(speed > 0, !is_reference(method), speed);
  };
  Chart::Pair pair;
  for (const auto& [method, speed] : result.speeds) {
    if (method == "gpuio") {
      pair.gpuio = speed;
    } else if (merit(method, speed) > merit(pair.rival_name, pair.rival)) {
      pair.rival = speed;
      pair.rival_name = method;
    }
  }
  if (pair.rival == 0) return std::nullopt;
  if (pair.gpuio == 0) throw std::runtime_error("'gpuio' is missing");
  return pair;
}

std::string size_of(const Machine& machine, const SavedResult& result) {
  const int ranks = machine.ranks;
  const int nodes = machine.nodes;
  const double mebibytes = result.bytes / (1 << 20);
  std::ostringstream text;
  text << std::fixed << std::setprecision(mebibytes < 10 ? 2 : 0) << mebibytes << " MiB, " << ranks
       << (ranks == 1 ? " rank" : " ranks");
  if (nodes > 1) text << ", " << nodes << " nodes";
  return text.str();
}

bool is_selected(const std::string& name, Direction direction, const Options& options) {
  const auto named = [&](const Workload& workload) { return workload.name == name; };
  return std::count(options.directions.begin(), options.directions.end(), direction) > 0 &&
         (options.workloads.empty() ||
          std::any_of(options.workloads.begin(), options.workloads.end(), named));
}

std::size_t add_machine(std::vector<Chart::Machine>& machines, const SavedRun& run) {
  const Machine& of = run.machine;
  const Chart::Machine machine{
      of.device + " (" + of.device_api + "), " + of.cpu,
      of.mpi + ", file system " + of.file_system + ", gpuio " + run.version};
  for (std::size_t i = 0; i < machines.size(); ++i) {
    if (machines[i].hardware == machine.hardware && machines[i].software == machine.software) {
      return i;
    }
  }
  machines.push_back(machine);
  return machines.size() - 1;
}

}  // namespace

void Chart::add_run(std::string_view json, const Options& options) {
  const SavedRun run = read_run(json);
  const std::size_t first_row = rows.size();
  for (const SavedResult& result : run.results) {
    const auto pair = pair_of(result);
    if (!pair || !is_selected(result.workload, result.direction, options)) continue;
    if (rows.size() == first_row || rows.back().workload != result.workload) {
      rows.push_back(
          {result.workload, size_of(run.machine, result), add_machine(machines, run), {}});
    }
    rows.back().pairs[result.direction] = *pair;
  }
}

}  // namespace gpuio::bench
