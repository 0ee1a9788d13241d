#include "support/settings.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "support/hints_file.hpp"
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

TEST(Settings, SpellingsOfOnAndOff) {
  for (const char* text : {"1", "true", "ON", "enable", " Yes\r"}) {
    EXPECT_TRUE(with_hints({{"gpuio_cufile", text}}).cufile) << text;
  }
  for (const char* text : {"0", "False", "off", "disable"}) {
    EXPECT_FALSE(with_hints({{"gpuio_background", text}}).background) << text;
    EXPECT_EQ(with_hints({{"gpuio_trace", text}}).trace, "") << text;
  }
  EXPECT_EQ(with_hints({{"gpuio_trace", " /Runs/a b "}}).trace, "/Runs/a b");
}

std::string message_for_variable(const char* name, const char* value = "1") {
  setenv(name, value, 1);
  testing::internal::CaptureStderr();
  settings_from_environment();
  unsetenv(name);
  return testing::internal::GetCapturedStderr();
}

TEST(Settings, AMisspeltVariableGetsTheNearestName) {
  for (const auto& [typed, meant] :
       std::map<std::string, std::string>{{"GPUIO_STAT", "GPUIO_STATS"},
                                          {"GPUIO_STATISTICS", "GPUIO_STATS"},
                                          {"GPUIO_MAXPINNED", "GPUIO_MAX_PINNED"},
                                          {"GPUIO_PINNED", "GPUIO_MAX_PINNED"},
                                          {"GPUIO_DIRECT_IO", "GPUIO_DIRECT"},
                                          {"GPUIO_SNYC", "GPUIO_SYNC"},
                                          {"gpuio_trace", "GPUIO_TRACE"}}) {
    const std::string message = message_for_variable(typed.c_str());
    EXPECT_NE(message.find(typed + " is ignored"), std::string::npos) << message;
    EXPECT_NE(message.find("Did you mean " + meant + "?\n"), std::string::npos) << message;
  }
  for (const char* name : {"GPUIO_ROOT", "GPUIO_DIRECT", "GPUIOX", "MY_GPUIO_STATS"}) {
    EXPECT_EQ(message_for_variable(name), "") << name;
  }
}

TEST(Settings, AVariableThatResemblesNoSettingGetsNoSuggestion) {
  for (const std::string name : {"GPUIO_DEBUG", "GPUIO_VERBOSE", "GPUIO_LOG", "GPUIO_DISABLE"}) {
    EXPECT_EQ(message_for_variable(name.c_str()),
              "gpuio: " + name + " is ignored: there is no such setting. gpuio-info lists them.\n");
  }
}

TEST(Settings, ATinySizeDrawsAMessageAndIsHonoured) {
  for (const std::string name : {"GPUIO_MAX_PINNED", "GPUIO_HDF5_WINDOW"}) {
    EXPECT_EQ(message_for_variable(name.c_str(), "16"),
              "gpuio: " + name +
                  "=16 is in force, but 16 bytes are too few for speed. Did you mean 16M?\n");
    for (const char* fine : {"0", "64k", "16M"})
      EXPECT_EQ(message_for_variable(name.c_str(), fine), "") << fine;
  }
  EXPECT_EQ(with_hints({{"gpuio_max_pinned", "16"}}).max_pinned, 16);
}

// Each has a name of its own, since gpuio reads a file once.
class NamedHintsFile {
 public:
  explicit NamedHintsFile(const std::string& text) {
    close(mkstemp(path_.data()));
    std::ofstream(path_) << text;
    setenv("ROMIO_HINTS", path_.c_str(), 1);
  }
  NamedHintsFile(const NamedHintsFile&) = delete;
  NamedHintsFile& operator=(const NamedHintsFile&) = delete;
  ~NamedHintsFile() {
    unsetenv("ROMIO_HINTS");
    unlink(path_.c_str());
  }

 private:
  std::string path_ = testing::TempDir() + "hints-XXXXXX";
};

TEST(HintsFile, SetsTheProcessUnlessAVariableDoes) {
  const NamedHintsFile file("GPUIO_HDF5_WINDOW=2M\ngpuio_max_pinned 1M\n");
  setenv("GPUIO_MAX_PINNED", "3M", 1);
  const Settings settings = settings_of_process();
  unsetenv("GPUIO_MAX_PINNED");
  EXPECT_EQ(settings.hdf5_window, 2097152);
  EXPECT_EQ(settings.max_pinned, 3145728);
}

TEST(HintsFile, ALineThatIsNoHintDrawsAMessage) {
  for (const auto& [line, words] : std::map<std::string, std::string>{
           {"cb_nodes,2", "its value is missing"},
           {"export GPUIO_STATS=1", "more than one word"},
           {"cray_cb_size 4 M", "more than one word"},
           {"cb_nodes: 2", "Did you mean cb_nodes?"},
           {"romio_ds_writes disable", "Did you mean romio_ds_write?"}}) {
    const NamedHintsFile file(line);
    testing::internal::CaptureStderr();
    hints_from_file();
    EXPECT_NE(testing::internal::GetCapturedStderr().find(words), std::string::npos) << line;
  }
}

TEST(HintsFile, TellsWhatAJobWithoutGpuioWouldMisread) {
  for (const auto& [line, words] : std::map<std::string, std::string>{
           {"cb_buffer_size 8M", "takes 8 for cb_buffer_size. Write \"cb_buffer_size 8388608\""},
           {"cb_buffer_size 8 M", "loses cb_buffer_size"},
           {"CB_NODES 2", "loses cb_nodes"},
           {"cb_nodes=2", "loses cb_nodes"},
           {"cb_nodes 2 # a node", "loses cb_nodes"},
           {"romio_ds_write disable\r", "loses romio_ds_write"},
           {"romio_ds_write off", "Write \"romio_ds_write disable\""}}) {
    const NamedHintsFile file(line + "\n");
    const auto sentences = hints_that_need_gpuio();
    ASSERT_EQ(sentences.size(), 1U) << line;
    EXPECT_NE(sentences[0].find(words), std::string::npos) << sentences[0];
  }
  const NamedHintsFile clean(
      "# LibraryFile\n\tcb_nodes  2\r\nromio_ds_write DISABLE\ngpuio_max_pinned=8M\ncb_config_list "
      "*:1\n");
  EXPECT_EQ(hints_that_need_gpuio(), std::vector<std::string>());
}

TEST(HintsFile, OnlyOtherLibrariesKeysKeepTheirCase) {
  EXPECT_EQ(
      parse_hints_file("CB_BUFFER_SIZE 1\nInd_Wr_Buffer_Size 2\nIBM_largeblock_io true"),
      (HintMap{
          {"cb_buffer_size", "1"}, {"ind_wr_buffer_size", "2"}, {"IBM_largeblock_io", "true"}}));
}

TEST(HintsFile, ReadsWhatPeopleWrite) {
  const HintMap expected{
      {"cb_buffer_size", "8 MB"}, {"cb_config_list", "*:*"}, {"gpuio_trace", "a#1"}};
  for (const char* text :
       {"cb_buffer_size 8 MB\ncb_config_list *:*\ngpuio_trace a#1",
        "\xef\xbb\xbf# LibraryFile defaults\r\n\r\ncb_buffer_size\t8 MB\r\ncb_config_list *:* "
        "\r\ngpuio_trace a#1\r\n",
        "  cb_buffer_size = 8 MB  # bytes\r\t#cb_nodes 2\rcb_config_list=\"*:*\"\rgpuio_trace "
        "'a#1'\r",
        "cb_buffer_size 8 MB\ncb_buffer_size 1\n \t\ncb_config_list *:*\ngpuio_trace a#1\n"}) {
    EXPECT_EQ(parse_hints_file(text), expected) << text;
  }
}

TEST(HintsFile, OneThatCannotBeReadDrawsOneMessage) {
  for (const auto& [path, cause] :
       std::map<std::string, std::string>{{"/absent", "No such file"},
                                          {"/", "Is a directory"},
                                          {"/dev/zero", "longer than"},
                                          {"/proc/self/cmdline", "not ASCII"}}) {
    setenv("ROMIO_HINTS", path.c_str(), 1);
    testing::internal::CaptureStderr();
    EXPECT_EQ(hints_from_file(), HintMap());
    const std::string message = testing::internal::GetCapturedStderr();
    EXPECT_NE(message.find("ROMIO_HINTS=" + path + " is ignored"), std::string::npos) << message;
    EXPECT_NE(message.find(cause), std::string::npos) << message;
  }
  unsetenv("ROMIO_HINTS");
}

}  // namespace
}  // namespace gpuio
