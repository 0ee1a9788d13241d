#include "tools/bench/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace gpuio::bench {
namespace {

using Json = nlohmann::ordered_json;

Json encode(const Result& result) {
  Json methods = Json::object();
  for (const Measurement& method : result.measurements) {
    methods[method.method] = {{"median_seconds", method.median()},
                              {"bytes_per_second", result.bytes_per_second(method)},
                              {"spread", method.spread()},
                              {"gpuio_speedup", result.gpuio_speedup(method)},
                              {"peak_host_bytes", method.peak_host_bytes.value_or(NAN)},
                              {"verified_bytes", method.verified_bytes},
                              {"seconds", method.seconds}};
  }
  return {{"workload", result.workload},
          {"description", result.description},
          {"direction", to_string(result.direction)},
          {"bytes", result.bytes},
          {"note", result.note},
          {"methods", methods}};
}

SavedResult decode(const Json& result) {
  const std::string direction = result.at("direction");
  if (direction != "write" && direction != "read")
    throw std::runtime_error("'" + direction + "' is no direction");
  SavedResult saved{result.at("workload"),
                    direction == "write" ? Direction::kWrite : Direction::kRead,
                    result.at("bytes"),
                    {}};
  for (const auto& [name, method] : result.at("methods").get_ref<const Json::object_t&>()) {
    const double speed = method.at("bytes_per_second");
    if (speed <= 0) throw std::runtime_error("the speed of '" + name + "' is not positive");
    saved.speeds.emplace_back(name, speed);
  }
  return saved;
}

}  // namespace

std::string to_json(const Machine& machine, const Options& options,
                    const std::vector<Result>& results) {
  Json run{{"version", PACKAGE_VERSION},
           {"device", machine.device},
           {"device_api", machine.device_api},
           {"cpu", machine.cpu},
           {"cpu_threads", machine.cpu_threads},
           {"mpi", machine.mpi},
           {"ranks", machine.ranks},
           {"nodes", machine.nodes},
           {"file_system", machine.file_system},
           {"door", machine.door},
           {"repeat", options.repeat},
           {"scale", options.scale},
           {"hints", Json::object()},
           {"results", Json::array()}};
  for (const auto& [key, value] : options.hints) run["hints"][key] = value;
  for (const Result& result : results) run["results"].push_back(encode(result));
  return run.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

SavedRun read_run(std::string_view json) {
  const Json run = Json::parse(json);
  SavedRun saved;
  for (const Json& result : run.at("results").get_ref<const Json::array_t&>())
    saved.results.push_back(decode(result));
  run.at("version").get_to(saved.version);
  run.at("device").get_to(saved.machine.device);
  run.at("device_api").get_to(saved.machine.device_api);
  run.at("cpu").get_to(saved.machine.cpu);
  run.at("mpi").get_to(saved.machine.mpi);
  run.at("ranks").get_to(saved.machine.ranks);
  run.at("nodes").get_to(saved.machine.nodes);
  run.at("file_system").get_to(saved.machine.file_system);
  return saved;
}

}  // namespace gpuio::bench
