#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.hpp"
#include "support/function_ref.hpp"

namespace gpuio {

// The application's work that a transfer waits for.
enum class Sync { default_stream, device, none };

enum class Strategy { automatic, native, delegate };
enum class Automatic { automatic, yes, no };
enum class Report { none, text, json };

// gpuio's own settings. Their defaults are in the table.
struct Settings {
  bool enable{};
  Sync sync{};
  Bytes max_pinned{};
  bool max_pinned_given{};  // It is not just the default.
  Strategy collective{};
  Automatic gpu_aware{};
  Bytes hdf5_window{};
  Bytes depth{};
  bool background{};
  Bytes write_behind{};
  Bytes snapshot{};
  bool wait_at_close{};
  Automatic kernel{};
  Automatic direct{};
  Bytes max_stripes{};
  bool cufile{};
  bool compress{};
  Bytes compress_threads{};
  Report stats{};
  std::string trace;  // Empty for none.
};

// One row gives the hint gpuio_NAME, the variable GPUIO_NAME and their documentation.
struct Setting {
  const char* name;
  const char* default_value;
  std::string accepts;
  const char* help;
  bool (*parse)(std::string_view text, Settings& into);
  std::string (*format)(const Settings& from);

  std::string hint() const;
  std::string variable() const;
};

const std::vector<Setting>& setting_table();

using HintLookup = FunctionRef<std::optional<std::string>(const std::string& key)>;

// The defaults, overridden by the environment.
Settings settings_from_environment();

// A name that starts like one of ours but is none draws one message, which gives the nearest.
void check_hint_name(std::string_view key);

// A bad value draws one message and changes nothing.
void apply_hints(Settings& settings, HintLookup lookup);

}  // namespace gpuio
