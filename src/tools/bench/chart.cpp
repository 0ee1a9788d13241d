#include "tools/bench/chart.hpp"

#include <algorithm>
#include <iomanip>
#include <optional>
#include <sstream>
#include <tuple>

#include "tools/bench/json_reader.hpp"

namespace gpuio::bench {
namespace {

double speed_of(const JsonValue& method) {
  const double speed = method.at("bytes_per_second").number();
  if (speed <= 0) throw std::runtime_error("the speed of '" + method.name() + "' is not positive");
  return speed;
}

// These move no device memory, or are gpuio again, so they stand in only if no other has run.
bool is_reference(const std::string& method) {
  return method == "host" || method == "fio" || method == "auto";
}

std::optional<Chart::Pair> pair_of(const JsonValue& methods) {
  const auto merit = [](const JsonValue& method) {
    return std::tuple(!is_reference(method.name()), speed_of(method));
  };
  const JsonValue* best = nullptr;
  for (const JsonValue& method : methods.items()) {
    if (method.name() == "gpuio") continue;
    if (best == nullptr || merit(method) > merit(*best)) best = &method;
  }
  if (best == nullptr) return std::nullopt;
  return Chart::Pair{speed_of(methods.at("gpuio")), speed_of(*best), best->name()};
}

std::string size_of(const JsonValue& run, const JsonValue& result) {
  const double ranks = run.at("ranks").number();
  const double nodes = run.at("nodes").number();
  const double mebibytes = result.at("bytes").number() / (1 << 20);
  std::ostringstream text;
  text << std::fixed << std::setprecision(mebibytes < 10 ? 2 : 0) << mebibytes << " MiB, "
       << std::setprecision(0) << ranks << (ranks == 1 ? " rank" : " ranks");
  if (nodes > 1) text << ", " << nodes << " nodes";
  return text.str();
}

bool is_selected(const std::string& name, Direction direction, const Options& options) {
  const auto named = [&](const Workload& workload) { return workload.name == name; };
  return std::count(options.directions.begin(), options.directions.end(), direction) > 0 &&
         (options.workloads.empty() ||
          std::any_of(options.workloads.begin(), options.workloads.end(), named));
}

Direction direction_of(const JsonValue& result) {
  const std::string& name = result.at("direction").text();
  if (name != "write" && name != "read") throw std::runtime_error("'" + name + "' is no direction");
  return name == "write" ? Direction::kWrite : Direction::kRead;
}

std::size_t add_machine(std::vector<Chart::Machine>& machines, const JsonValue& run) {
  const Chart::Machine machine{
      run.at("device").text() + " (" + run.at("device_api").text() + "), " + run.at("cpu").text(),
      run.at("mpi").text() + ", file system " + run.at("file_system").text() + ", gpuio " +
          run.at("version").text()};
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
  const JsonValue run = JsonValue::parse(json);
  const std::size_t first_row = rows.size();
  for (const JsonValue& result : run.at("results").items()) {
    const std::string& workload = result.at("workload").text();
    const Direction direction = direction_of(result);
    const auto pair = pair_of(result.at("methods"));
    if (!pair || !is_selected(workload, direction, options)) continue;
    if (rows.size() == first_row || rows.back().workload != workload) {
      rows.push_back({workload, size_of(run, result), add_machine(machines, run), {}});
    }
    rows.back().pairs[direction] = *pair;
  }
}

}  // namespace gpuio::bench
