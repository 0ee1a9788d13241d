#include "support/hints_file.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>

#include "support/immortal.hpp"
#include "support/parse.hpp"

namespace gpuio {
namespace {

constexpr std::size_t kLongestFile = 64 * kKiB;

std::string_view without_comment(std::string_view line) {
  for (auto at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
    if (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t') return line.substr(0, at);
  }
  return line;
}

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() > 1 && (text.front() == '"' || text.front() == '\'') &&
                      text.back() == text.front();
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::string text_of(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (!file) throw system_error("cannot open it", errno);
  std::string text(kLongestFile + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (std::ferror(file.get()) != 0) throw system_error("cannot read it", errno);
  if (text.size() > kLongestFile) throw Error(Cause::argument, "it is longer than 64 KiB");
  if (text.find('\0') != std::string::npos)
    throw Error(Cause::argument, "it is not ASCII or UTF-8");
  return text;
}

struct Cache {
  std::mutex mutex;
  std::optional<std::string> named;
  HintMap hints;
};

}  // namespace

HintMap parse_hints_file(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.substr(0, kByteOrderMark.size()) == kByteOrderMark)
    text.remove_prefix(kByteOrderMark.size());
  HintMap hints;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = trim(without_comment(line));
    const std::string_view key = line.substr(0, line.find_first_of(" \t="));
    std::string_view value = trim(line.substr(key.size()));
    if (!value.empty() && value.front() == '=') value = trim(value.substr(1));
    if (!key.empty()) hints.emplace(key, unquoted(value));
  }
  return hints;
}

HintMap hints_from_file() {
  const char* variable = std::getenv("ROMIO_HINTS");
  const std::string named = variable != nullptr ? variable : "";
  auto& cache = immortal<Cache>();
  const std::lock_guard lock(cache.mutex);
  if (cache.named == named) return cache.hints;
  cache.hints.clear();
  try {
    cache.hints = parse_hints_file(text_of(named.empty() ? "/etc/romio-hints" : named));
  } catch (const Error& error) {
    if (!named.empty()) warn_once("ROMIO_HINTS=" + named + " is ignored: " + error.what());
  }
  cache.named = named;
  return cache.hints;
}

}  // namespace gpuio
