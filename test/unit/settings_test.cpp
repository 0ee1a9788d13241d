#include "support/settings.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "support/parse.hpp"

namespace gpuio {
namespace {

Settings with_hints(const std::map<std::string, std::string>& hints) {
  Settings settings = settings_from_environment();
  apply_hints(settings, [&](const std::string& key) {
    return hints.count(key) == 0 ? std::nullopt : std::optional(hints.at(key));
  });
  return settings;
}

TEST(ParseSize, SpellingsOfOneValue) {
  for (const char* text :
       {"8388608", "8M", "8m", "8MiB", "8 MB", " 8mb ", "8192k", "8.0M", "8M\r"}) {
    EXPECT_EQ(parse_size(text), 8388608) << text;
  }
  EXPECT_EQ(parse_size("0.5g"), 536870912);
}

TEST(ParseSize, RefusesWhatIsAmbiguousOrTooLarge) {
  for (const char* text : {"", "M", "-1", "8X", "8 M B", "8,192", "8.192", "1e6", "0x10", "8.M",
                           "9999999999T", "99999999999999999999"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
}

TEST(Settings, HintsOverrideTheDefaults) {
  EXPECT_EQ(with_hints({}).max_pinned, 67108864);
  EXPECT_EQ(with_hints({}).sync, Sync::default_stream);
  EXPECT_EQ(with_hints({{"gpuio_sync", " Device "}}).sync, Sync::device);
  EXPECT_EQ(with_hints({{"gpuio_max_pinned", "3k"}}).max_pinned, 3072);
}

TEST(Settings, TheManualHasEachWithItsDefault) {
  const char* path = std::getenv("TEST_SETTINGS_MANUAL");
  if (path == nullptr) GTEST_SKIP() << "TEST_SETTINGS_MANUAL is not set";
  std::ifstream file(path);
  const std::string manual(std::istreambuf_iterator<char>(file), {});
  for (const Setting& setting : setting_table()) {
    const std::string row = "| `" + setting.hint() + "` | `" + setting.default_value + "` |";
    EXPECT_NE(manual.find(row), std::string::npos) << row;
  }
}

TEST(Settings, ABadValueDrawsOneMessageAndKeepsTheDefault) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(with_hints({{"gpuio_sync", "always"}}).sync, Sync::default_stream);
  with_hints({{"gpuio_sync", "always"}});
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "gpuio: gpuio_sync=\"always\" is ignored: it accepts default, device or none. Using "
            "default.\n");
}

}  // namespace
}  // namespace gpuio
