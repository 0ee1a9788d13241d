#include "support/hints_file.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>

#include "support/immortal.hpp"
#include "support/mpi_hints.hpp"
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

// Other libraries' keys, such as IBM_largeblock_io, keep their case.
std::string key_as_meant(std::string_view key) {
  std::string folded = fold(key);
  for (const char* prefix : {"gpuio_", "romio_", "cb_", "cray_", "striping_"}) {
    if (folded.rfind(prefix, 0) == 0) return folded;
  }
  return find_mpi_hint(folded) != nullptr ? folded : std::string(key);
}

void check_for_swapped_letters(const std::string& key) {
  for (const MpiHint& hint : mpi_hint_table()) {
    const std::string_view real = hint.key;
    if (key != real && std::is_permutation(key.begin(), key.end(), real.begin(), real.end()))
      warn_once(key + " is no hint that gpuio knows. Did you mean " + hint.key + "?");
  }
}

HintMap without_bad_lines(const HintMap& lines, const char* source) {
  HintMap hints;
  for (const auto& [key, value] : lines) {
    const bool known = key.rfind("gpuio_", 0) == 0 || find_mpi_hint(key) != nullptr;
    if (value.empty()) {
      warn_once(key + " in " + source + " is ignored: its value is missing");
    } else if (!known && value.find_first_of(" \t=") != std::string::npos) {
      warn_once(key + " in " + source + " is ignored: its value is more than one word");
    } else {
      check_hint_name(key);
      check_for_swapped_letters(key);
      hints.emplace(key, value);
    }
  }
  return hints;
}

struct HintsFile {
  std::string path;
  std::string text;
  HintMap hints;
};

// Like ROMIO, it turns to the site's file if the named one cannot be opened.
HintsFile read_hints_file(const std::string& named) {
  for (const std::string& path : {named, std::string("/etc/romio-hints")}) {
    if (path.empty()) continue;
    try {
      const std::string text = text_of(path);
      return {path, text, without_bad_lines(parse_hints_file(text), "the hints file")};
    } catch (const Error& error) {
      if (path == named) {
        warn_once("ROMIO_HINTS=" + named + " is ignored: " + error.what());
      } else if (access(path.c_str(), F_OK) == 0) {
        warn_once(path + " is ignored: " + error.what());
      }
      if (access(path.c_str(), R_OK) == 0) break;
    }
  }
  return {};
}

HintsFile hints_file() {
  struct Cache {
    std::mutex mutex;
    std::optional<std::string> named;
    HintsFile file;
  };
  const char* variable = std::getenv("ROMIO_HINTS");
  const std::string named = variable != nullptr ? variable : "";
  auto& cache = immortal<Cache>();
  const std::lock_guard lock(cache.mutex);
  if (cache.named != named) {
    cache.file = read_hints_file(named);
    cache.named = named;
  }
  return cache.file;
}

// "PATTERN:KEY=VALUE:KEY=VALUE,PATTERN:...". A pattern is the shell's, braces included, and between
// two "#" a value may hold ":" and ",".
HintMap crays_hints_for(const char* name) {
  const char* variable = std::getenv("MPICH_MPIIO_HINTS");
  HintMap hints;
  std::string field;
  std::optional<bool> matches;  // Once the pattern has ended.
  int braces = 0;
  bool quoted = false;
  for (const char letter : std::string(variable != nullptr ? variable : "") + ',') {
    if (matches && letter == '#') {
      quoted = !quoted;
    } else if (!matches && (letter == '{' || (braces > 0 && (letter == ',' || letter == '}')))) {
      braces += letter == '{' ? 1 : letter == '}' ? -1 : 0;
      field += letter == '{' ? "@(" : letter == '}' ? ")" : "|";
    } else if (quoted || (letter != ':' && letter != ',')) {
      field += letter;
    } else {
      if (matches.value_or(false)) hints.merge(parse_hints_file(field));
      if (!matches && field.find('=') != std::string::npos && letter == ',')
        warn_once(field + " in MPICH_MPIIO_HINTS is ignored: put a pattern before it, such as *:");
      if (!matches) matches = fnmatch(std::string(trim(field)).c_str(), name, FNM_EXTMATCH) == 0;
      if (letter == ',') matches.reset();
      field.clear();
    }
  }
  // Cray's MPI lets the variable override the hint by which gpuio turns that off.
  if (hints.count("romio_ds_write") > 0 && parse_switch(hints["romio_ds_write"]) != false)
    warn_once(
        "take romio_ds_write out of MPICH_MPIIO_HINTS: the MPI's sieving can undo other writes");
  return without_bad_lines(hints, "MPICH_MPIIO_HINTS");
}

// ROMIO takes the lines of exactly two words, and a carriage return is part of a word.
HintMap as_romio_reads(const std::string& text) {
  HintMap hints;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string> words;
    for (std::size_t end = 0, at = 0;
         (at = line.find_first_not_of(" \t", end)) != std::string::npos;) {
      end = line.find_first_of(" \t", at);
      words.push_back(line.substr(at, end - at));
    }
    if (words.size() == 2) hints.emplace(words[0], words[1]);
  }
  return hints;
}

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
    if (!key.empty()) hints.emplace(key_as_meant(key), unquoted(value));
  }
  return hints;
}

HintMap hints_from_file(const char* name) {
  HintMap hints = crays_hints_for(name != nullptr ? name : "");
  hints.merge(hints_file().hints);
  return hints;
}

std::vector<std::string> hints_that_need_gpuio() {
  const HintsFile file = hints_file();
  HintMap romios = as_romio_reads(file.text);
  std::vector<std::string> sentences;
  for (const auto& [key, typed] : file.hints) {
    if (key.rfind("gpuio_", 0) == 0) continue;
    const MpiHint* hint = find_mpi_hint(key);
    const auto meant = hint != nullptr ? hint->plain(typed) : typed;
    std::string read = romios[key];
    const bool number = meant && meant->find_first_not_of("-0123456789") == std::string::npos;
    if (number && !read.empty()) read = std::to_string(std::strtoll(read.c_str(), nullptr, 10));
    // ROMIO knows its words in lower case and in capitals.
    const bool capitals = read.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string::npos;
    if (!meant || read == *meant || (capitals && fold(read) == *meant)) continue;
    std::ostringstream sentence;
    sentence << file.path << ": a job without gpuio "
             << (number && !read.empty() ? "takes " + read + " for " : "loses ") << key
             << ". Write \"" << key << ' ' << *meant << "\" alone on a line that ends in LF.";
    sentences.push_back(sentence.str());
  }
  return sentences;
}

HintMap unless_in_environment(HintMap from_file) {
  for (const Setting& setting : setting_table()) {
    const char* text = std::getenv(setting.variable().c_str());
    if (text != nullptr && *text != '\0') from_file.erase(setting.hint());
  }
  return from_file;
}

void apply_hints(Settings& settings, const HintMap& hints) {
  const auto lookup = [&](const std::string& key) {
    return hints.count(key) > 0 ? std::optional(hints.at(key)) : std::nullopt;
  };
  apply_hints(settings, HintLookup(lookup));
}

Settings settings_of_process() {
  Settings settings = settings_from_environment();
  apply_hints(settings, unless_in_environment(hints_from_file()));
  return settings;
}

}  // namespace gpuio
