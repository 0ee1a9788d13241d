#include "support/settings.hpp"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <numeric>
#include <set>
#include <utility>

#include "support/immortal.hpp"
#include "support/mpi_hints.hpp"
#include "support/parse.hpp"
#include "support/stage.hpp"

namespace gpuio {
namespace {

constexpr std::string_view kSizes = "a size such as 8388608, 8M or 8 MiB";

template <Bytes Settings::*member>
Setting size(const char* name, const char* default_value, const char* help) {
  return {name,
          default_value,
          std::string(kSizes),
          help,
          [](std::string_view text, Settings& into) {
            const auto value = parse_size(text);
            if (value) into.*member = *value;
            return value.has_value();
          },
          [](const Settings& from) { return format_size(from.*member); }};
}

template <Bytes Settings::*member, Bytes most = Slot::kMost - 1>
Setting number(const char* name, const char* default_value, const char* help) {
  return {name,
          default_value,
          "a number from 0 to " + std::to_string(most),
          help,
          [](std::string_view text, Settings& into) {
            const auto value = parse_size(text);
            if (value && *value <= most) into.*member = *value;
            return value && *value <= most;
          },
          [](const Settings& from) { return std::to_string(from.*member); }};
}

template <bool Settings::*member>
Setting on_or_off(const char* name, const char* default_value, const char* help) {
  return {name,
          default_value,
          "true or false (also 1, on, yes, enable, and their opposites)",
          help,
          [](std::string_view text, Settings& into) {
            const auto value = parse_switch(text);
            if (value) into.*member = *value;
            return value.has_value();
          },
          [](const Settings& from) -> std::string { return from.*member ? "true" : "false"; }};
}

// `words` are in the order of the member's enum.
template <auto member, const auto& words>
Setting choice(const char* name, const char* default_value, const char* help) {
  std::string accepts = words.front();
  for (std::size_t i = 1; i < words.size(); ++i) {
    accepts += (i + 1 == words.size() ? " or " : ", ") + std::string(words[i]);
  }
  return {name,
          default_value,
          accepts,
          help,
          [](std::string_view text, Settings& into) {
            const std::string word = fold(text);
            for (std::size_t i = 0; i < words.size(); ++i) {
              if (word != words[i]) continue;
              into.*member = static_cast<std::decay_t<decltype(into.*member)>>(i);
              return true;
            }
            return false;
          },
          [](const Settings& from) -> std::string {
            return words[static_cast<std::size_t>(from.*member)];
          }};
}

template <Automatic Settings::*member>
Setting on_off_or_auto(const char* name, const char* default_value, const char* help) {
  return {name,
          default_value,
          "auto, true or false (also 1, on, yes, enable, and their opposites)",
          help,
          [](std::string_view text, Settings& into) {
            const auto value = parse_switch(text);
            if (!value && fold(text) != "auto" && fold(text) != "automatic") return false;
            into.*member = !value ? Automatic::automatic : *value ? Automatic::yes : Automatic::no;
            return true;
          },
          [](const Settings& from) -> std::string {
            return std::array{"auto", "true", "false"}.at(static_cast<std::size_t>(from.*member));
          }};
}

Setting report(const char* name, const char* default_value, const char* help) {
  return {name,
          default_value,
          "true, false or json (also 1, on, yes, enable, and their opposites)",
          help,
          [](std::string_view text, Settings& into) {
            const auto value = parse_switch(text);
            if (!value && fold(text) != "json") return false;
            into.stats = !value ? Report::json : *value ? Report::text : Report::none;
            return true;
          },
          [](const Settings& from) -> std::string {
            return std::array{"false", "true", "json"}.at(static_cast<std::size_t>(from.stats));
          }};
}

// As a switch, it is taken for one: nobody means a file named "0".
Setting trace(const char* name, const char* default_value, const char* help) {
  return {name,
          default_value,
          "the start of a file name, or false",
          help,
          [](std::string_view text, Settings& into) {
            const auto value = parse_switch(text);
            if (trim(text).empty()) return false;
            into.trace = !value ? trim(text) : *value ? "gpuio-trace" : "";
            return true;
          },
          [](const Settings& from) { return from.trace.empty() ? "false" : from.trace; }};
}

constexpr std::array kStrategyWords{"auto", "native", "delegate"};
constexpr std::array kSyncWords{"default", "device", "none"};

// Someone who types 16 for a buffer has probably left out the unit.
void check_size(const std::string& source, std::string_view text) {
  const Bytes size = parse_size(text).value_or(0);
  if (size == 0 || size >= 64 * kKiB) return;
  const std::string bytes = std::to_string(size);
  warn_once(source + "=" + std::string(trim(text)) + " is in force, but " + bytes +
            " bytes are too few for speed." +
            (trim(text) == bytes ? " Did you mean " + bytes + "M?" : ""));
}

void apply(const Setting& setting, const std::string& source, std::string_view text,
           Settings& settings) {
  if (setting.parse(text, settings)) {
    if (setting.accepts == kSizes) check_size(source, text);
    if (std::string_view(setting.name) == "max_pinned") settings.max_pinned_given = true;
    return;
  }
  warn_once(source + "=\"" + std::string(text) + "\" is ignored: it accepts " + setting.accepts +
            ". Using " + setting.format(settings) + ".");
}

// The letters to add, drop or replace.
std::size_t distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

// Whether `typed` is `real` mistyped, cut short, or with a word more or less.
bool is_near(std::string_view typed, std::string_view real) {
  constexpr std::size_t kStem = 4;
  const auto has_words = [](std::string_view whole, std::string_view part) {
    return ('_' + std::string(whole) + '_').find('_' + std::string(part) + '_') !=
           std::string::npos;
  };
  return distance(typed, real) <= std::min<std::size_t>(2, typed.size() / 2) ||
         has_words(typed, real) || has_words(real, typed) ||
         (typed.size() >= kStem && typed.substr(0, kStem) == real.substr(0, kStem));
}

void check_name(std::string_view name, std::string (Setting::*spelling)() const) {
  constexpr std::string_view kPrefix = "gpuio_";
  if (name.size() < kPrefix.size() || strncasecmp(name.data(), kPrefix.data(), kPrefix.size()) != 0)
    return;
  // HDF5 passes all of our hints back with each view, so a known name must be cheap.
  for (const Setting& setting : setting_table()) {
    if (name.size() == kPrefix.size() + std::strlen(setting.name) && name == (setting.*spelling)())
      return;
  }
  const std::string word = fold(name.substr(kPrefix.size()));
  const Setting* nearest = nullptr;
  for (const Setting& setting : setting_table()) {
    if (!is_near(word, setting.name)) continue;
    if (nearest == nullptr || distance(word, setting.name) < distance(word, nearest->name))
      nearest = &setting;
  }
  warn_once(std::string(name) + " is ignored: there is no such setting. " +
            (nearest != nullptr ? "Did you mean " + (nearest->*spelling)() + "?"
                                : "gpuio-info lists them."));
}

// Any other key may be a hint that only the MPI or a library knows.
void check_mpi_hint_name(std::string_view key) {
  if (find_mpi_hint(key) != nullptr) return;
  const std::string folded = fold(key);
  for (const MpiHint& hint : mpi_hint_table()) {
    if (distance(folded, hint.key) > 1) continue;
    return warn_once(std::string(key) + " is no hint that gpuio knows. Did you mean " + hint.key +
                     "?");
  }
}

void check_variable_names() {
  // Module files and build scripts say with these where gpuio is.
  constexpr std::array kPlaces{"GPUIO_DIR",    "GPUIO_HOME", "GPUIO_PATH",
                               "GPUIO_PREFIX", "GPUIO_ROOT", "GPUIO_VERSION"};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "="));
    if (name == "gpuio_DIR" || name == "gpuio_ROOT") continue;  // CMake's.
    if (std::count(kPlaces.begin(), kPlaces.end(), name) == 0) check_name(name, &Setting::variable);
  }
}

}  // namespace

// HDF5 gives all of a file's hints to each set_view, and the search for a near name is slow.
void check_hint_name(std::string_view key) {
  struct Checked {
    std::mutex mutex;
    std::set<std::string, std::less<>> keys;
  };
  auto& checked = immortal<Checked>();
  const std::lock_guard lock(checked.mutex);
  if (checked.keys.count(key) != 0) return;
  checked.keys.emplace(key);
  check_name(key, &Setting::hint);
  check_mpi_hint_name(key);
}

std::string Setting::hint() const { return std::string("gpuio_") + name; }

std::string Setting::variable() const {
  std::string text = hint();
  for (char& letter : text) letter = static_cast<char>(std::toupper(letter));
  return text;
}

const std::vector<Setting>& setting_table() {
  static const auto* const table = new std::vector<Setting>{
      on_or_off<&Settings::enable>("enable", "true", "whether gpuio handles a file at all"),
      choice<&Settings::sync, kSyncWords>("sync", "default",
                                          "the application's GPU work that a transfer waits for"),
      size<&Settings::max_pinned>("max_pinned", "64M", "the most host memory a process pins"),
      choice<&Settings::collective, kStrategyWords>(
          "collective", "auto",
          "whose two-phase I/O serves interleaved collectives: gpuio's or the MPI's"),
      on_off_or_auto<&Settings::gpu_aware>(
          "gpu_aware", "auto", "whether the MPI's point-to-point calls take device pointers"),
      size<&Settings::hdf5_window>(
          "hdf5_window", "0", "the most that HDF5 is given at a time in a staged call; 0 chooses"),
      number<&Settings::depth>("depth", "0",
                               "the file requests that a call keeps in flight; 0 chooses"),
      on_or_off<&Settings::background>("background", "true",
                                       "whether nonblocking calls go on after they return"),
      size<&Settings::write_behind>("write_behind", "0",
                                    "host memory of each rank in which written data may wait"),
      size<&Settings::snapshot>("snapshot", "0", "device memory for the same purpose, used first"),
      on_or_off<&Settings::wait_at_close>("wait_at_close", "true",
                                          "whether MPI_File_close waits for that data"),
      on_off_or_auto<&Settings::kernel>("kernel", "auto",
                                        "whether a GPU kernel gathers and scatters narrow pieces"),
      on_off_or_auto<&Settings::direct>(
          "direct", "auto", "whether large transfers bypass the page cache; auto is on Lustre"),
      number<&Settings::max_stripes, 2000>(
          "max_stripes", "64",
          "the most stripes that a new file on Lustre gets with no hint; 0 leaves it alone"),
      on_or_off<&Settings::cufile>("cufile", "false",
                                   "whether large transfers use GPUDirect Storage"),
      on_or_off<&Settings::compress>("compress", "true",
                                     "whether gpuio's threads compress and inflate HDF5's chunks"),
      number<&Settings::compress_threads>("compress_threads", "0",
                                          "how many of those threads a rank has; 0 chooses"),
      report("stats", "false", "whether a summary of each file is printed at its close"),
      trace("trace", "false", "where each rank writes a timeline: PREFIX.RANK.json"),
  };
  return *table;
}

Settings settings_from_environment() {
  check_variable_names();
  Settings settings;
  for (const Setting& setting : setting_table()) {
    setting.parse(setting.default_value, settings);
    const char* text = std::getenv(setting.variable().c_str());
    if (text != nullptr && *text != '\0') apply(setting, setting.variable(), text, settings);
  }
  return settings;
}

void apply_hints(Settings& settings, HintLookup lookup) {
  for (const Setting& setting : setting_table()) {
    if (const auto text = lookup(setting.hint())) apply(setting, setting.hint(), *text, settings);
  }
}

}  // namespace gpuio
