#include "tools/bench/statistics.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>
#include <system_error>

namespace gpuio::bench {
namespace {

std::string stderr_of(const std::function<void()>& action) {
  // In memory, since /tmp may be read-only or full.
  const std::unique_ptr<FILE, int (*)(FILE*)> copy(fdopen(memfd_create("stderr", MFD_CLOEXEC), "r"),
                                                   std::fclose);
  const int original = copy ? dup(STDERR_FILENO) : -1;
  if (original < 0) throw std::system_error(errno, std::generic_category(), "cannot divert stderr");
  dup2(fileno(copy.get()), STDERR_FILENO);
  action();
  dup2(original, STDERR_FILENO);
  close(original);
  std::string text(std::size_t{1} << 16, '\0');
  const ssize_t size = pread(fileno(copy.get()), text.data(), text.size(), 0);
  text.resize(size > 0 ? size : 0);
  return text;
}

}  // namespace

std::optional<PathUse> use_of_path(const std::string& name, const std::string& file, Hints hints,
                                   const std::function<void(File&)>& use) {
  hints.emplace_back("gpuio_stats", "json");
  std::optional<File> opened(std::in_place, Route::kOrdinary, file, hints);
  use(*opened);
  const std::string json = stderr_of([&] { opened.reset(); });

  // A warning may stand on a line of its own.
  std::istringstream lines(json);
  for (std::string line; std::getline(lines, line);) {
    const auto summary = nlohmann::json::parse(line, nullptr, false);
    if (!summary.contains("paths")) continue;
    PathUse used{summary.value(nlohmann::json::json_pointer("/paths") / name / "bytes", 0LL), ""};
    for (const auto& reason : summary.at("reasons").items())
      used.reasons += (used.reasons.empty() ? "" : "; ") + reason.key();
    return used;
  }
  return std::nullopt;
}

std::string report_on_path(const std::string& name, const std::string& file, Hints hints,
                           const std::function<void(File&)>& use) {
  const auto path = use_of_path(name, file, std::move(hints), use);
  if (!path) return "gpuio gave no statistics";
  return (path->bytes > 0
              ? "gpuio's " + name + " path moved " + std::to_string(path->bytes) + " bytes"
              : "gpuio fell back from its " + name + " path") +
         (path->reasons.empty() ? "" : "; " + path->reasons);
}

}  // namespace gpuio::bench
