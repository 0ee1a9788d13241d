#include "tools/bench/json.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <utility>

namespace gpuio::bench {
namespace {

// A value that is already encoded.
using Json = std::string;
using Members = std::vector<std::pair<std::string, Json>>;

Json text(const std::string& value) {
  Json json = "\"";
  for (const char letter : value) {
    if (static_cast<unsigned char>(letter) < ' ') {
      std::array<char, 8> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x", letter);
      json += escape.data();
      continue;
    }
    if (letter == '"' || letter == '\\') json += '\\';
    json += letter;
  }
  return json + '"';
}

Json number(double value) {
  if (!std::isfinite(value)) return "null";
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.12g", value);
  return digits.data();
}

Json enclose(char open, const std::vector<Json>& items, char close) {
  Json json(1, open);
  for (const Json& item : items) {
    json += &item == &items.front() ? "\n  " : ",\n  ";
    for (const char letter : item) {
      json += letter;
      if (letter == '\n') json += "  ";
    }
  }
  if (!items.empty()) json += '\n';
  return json + close;
}

template <class Items, class Encode>
std::vector<Json> each(const Items& items, Encode encode) {
  std::vector<Json> encoded;
  encoded.reserve(items.size());
  for (const auto& item : items) encoded.push_back(encode(item));
  return encoded;
}

template <class Items, class Encode>
Json array(const Items& items, Encode encode) {
  return enclose('[', each(items, encode), ']');
}

Json object(const Members& members) {
  const auto encode = [](const auto& member) { return text(member.first) + ": " + member.second; };
  return enclose('{', each(members, encode), '}');
}

Json encode_result(const Result& result) {
  Members methods;
  for (const Measurement& method : result.measurements) {
    methods.emplace_back(method.method,
                         object({{"median_seconds", number(method.median())},
                                 {"bytes_per_second", number(result.bytes_per_second(method))},
                                 {"spread", number(method.spread())},
                                 {"gpuio_speedup", number(result.gpuio_speedup(method))},
                                 {"peak_host_bytes", number(method.peak_host_bytes.value_or(NAN))},
                                 {"verified_bytes", std::to_string(method.verified_bytes)},
                                 {"seconds", array(method.seconds, number)}}));
  }
  return object({{"workload", text(result.workload)},
                 {"description", text(result.description)},
                 {"direction", text(to_string(result.direction))},
                 {"bytes", std::to_string(result.bytes)},
                 {"note", text(result.note)},
                 {"methods", object(methods)}});
}

}  // namespace

std::string to_json(const Machine& machine, const Options& options,
                    const std::vector<Result>& results) {
  Members hints;
  for (const auto& [key, value] : options.hints) hints.emplace_back(key, text(value));
  const Json json = object({{"version", text(PACKAGE_VERSION)},
                            {"device", text(machine.device)},
                            {"device_api", text(machine.device_api)},
                            {"cpu", text(machine.cpu)},
                            {"cpu_threads", number(machine.cpu_threads)},
                            {"mpi", text(machine.mpi)},
                            {"ranks", number(machine.ranks)},
                            {"nodes", number(machine.nodes)},
                            {"file_system", text(machine.file_system)},
                            {"door", text(machine.door)},
                            {"repeat", number(options.repeat)},
                            {"scale", number(options.scale)},
                            {"hints", object(hints)},
                            {"results", array(results, encode_result)}});
  return json + '\n';
}

}  // namespace gpuio::bench
