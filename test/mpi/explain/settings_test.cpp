// Settings as people give them, and as MPI_File_get_info shows them.
#include <cstdlib>
#include <optional>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/model/view.h"

namespace suite {
namespace {

std::string in_force(MPI_File file, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  char value[MPI_MAX_INFO_VAL + 1] = {};
  int found = 0;
  SUITE_MPI(MPI_File_get_info(file, &info));
  SUITE_MPI(MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found));
  SUITE_MPI(MPI_Info_free(&info));
  return found ? value : "absent";
}

// Opens a file, and keeps what gpuio has said meanwhile.
struct Opened {
  explicit Opened(const Hints& hints) {
    testing::internal::CaptureStderr();
    file.emplace(scratch, hints);
    said = testing::internal::GetCapturedStderr();
  }

  int ranks_that_said(const std::string& words) const {
    const size_t at = said.find(words);
    EXPECT_EQ(said.rfind(words), at) << said;
    return count_ranks(at != std::string::npos);
  }

  void expect_working_collective() {
    constexpr int kBytes = 300 * kKiB;
    const Bytes all = noise(size_t{kBytes} * ranks(), 1);
    const View view = interleaved_view(rank(), 1024);
    const auto buffer = buffer_holding(gather(all, 0, view.locate(0, kBytes)));
    SUITE_MPI(MPI_File_set_view(*file, view.displacement, MPI_BYTE, view.filetype.handle(),
                                "native", MPI_INFO_NULL));
    EXPECT_MPI_SUCCESS(
        perform(call_named("write_all"), {*file, 0, buffer->data(), kBytes, MPI_BYTE}).error);
    file->close();
    EXPECT_BYTES(scratch.contents(), all);
  }

  Scratch scratch;
  std::optional<File> file;
  std::string said;
};

TEST(Settings, GetInfoShowsThoseInForce) {
  Opened opened(
      {{"gpuio_max_pinned", " 8mb "}, {"cb_buffer_size", "2 MiB"}, {"romio_cb_read", "ON"}});
  File& file = *opened.file;
  EXPECT_EQ(opened.said, "");
  EXPECT_EQ(in_force(file, "gpuio_max_pinned"), "8M");
  EXPECT_EQ(in_force(file, "gpuio_direct"), "auto");
  EXPECT_EQ(in_force(file, "cb_buffer_size"), "2097152");
  EXPECT_EQ(in_force(file, "romio_cb_read"), "enable");
  file.set_info({{"gpuio_direct", "enable"}, {"cb_buffer_size", "1m"}, {"gpuio_stats", "1"}});
  EXPECT_EQ(in_force(file, "gpuio_direct"), "true");
  EXPECT_EQ(in_force(file, "cb_buffer_size"), "1048576");
  EXPECT_EQ(in_force(file, "gpuio_max_pinned"), "8M");
  EXPECT_EQ(in_force(file, "gpuio_stats"), "false") << "it counts only at the open";
}

TEST(Settings, ABadValueDrawsOneMessageInTheJob) {
  Opened opened({{"gpuio_max_pinned", "plenty"},
                 {"cb_buffer_size", "0"},
                 {"cb_nodes", "two"},
                 {"gpuio_colective", "native"}});
  EXPECT_EQ(opened.ranks_that_said("gpuio_max_pinned=\"plenty\" is ignored: it accepts a size"), 1);
  EXPECT_EQ(opened.ranks_that_said("cb_buffer_size=\"0\" is ignored: it accepts a size"), 1);
  EXPECT_EQ(opened.ranks_that_said("cb_nodes=\"two\" is ignored: it accepts a number"), 1);
  EXPECT_EQ(opened.ranks_that_said("Did you mean gpuio_collective?"), 1);
  EXPECT_EQ(in_force(*opened.file, "gpuio_max_pinned"), "64M");
  EXPECT_EQ(in_force(*opened.file, "cb_buffer_size"), "16777216");
  opened.expect_working_collective();
}

TEST(Settings, AHintsFileCountsAfterHintsAndVariables) {
  const std::string text =
      "# Ours\r\n\r\ngpuio_max_pinned\t8 MB\r\ngpuio_sync none\r\ngpuio_direct ON\r\n"
      "cb_buffer_size 4M  # a stripe\r\nromio_cb_write enable\r\ngpuio_kernel\r\n";
  const Scratch hints(Bytes(text.begin(), text.end()));
  // Only the first rank need have it.
  if (rank() == 0) setenv("ROMIO_HINTS", hints.path().c_str(), 1);
  setenv("GPUIO_SYNC", "device", 1);
  Opened opened(Hints{{"gpuio_direct", "off"}});
  unsetenv("ROMIO_HINTS");
  unsetenv("GPUIO_SYNC");
  EXPECT_EQ(in_force(*opened.file, "gpuio_max_pinned"), "8M");
  EXPECT_EQ(in_force(*opened.file, "gpuio_sync"), "device");
  EXPECT_EQ(in_force(*opened.file, "gpuio_direct"), "false");
  EXPECT_EQ(in_force(*opened.file, "cb_buffer_size"), "4194304");
  EXPECT_EQ(in_force(*opened.file, "romio_cb_write"), "enable");
  EXPECT_EQ(opened.ranks_that_said("gpuio_kernel in the hints file is ignored"), 1);
  opened.expect_working_collective();
}

TEST(Settings, TheMpiGetsItsOwnKeysHoweverTheyAreTyped) {
  for (const std::string text :
       {"romio_ds_write disable\nind_wr_buffer_size 4194304\ncb_config_list *:2\n",
        "\xef\xbb\xbfromio_ds_write disable\r\nind_wr_buffer_size 4M\r\ncb_config_list *:2\r\n",
        "ROMIO_DS_WRITE=Off\nInd_Wr_Buffer_Size\t=\t4 MiB # ours\nCB_CONFIG_LIST = \"*:2\""}) {
    const Scratch hints(Bytes(text.begin(), text.end()));
    setenv("ROMIO_HINTS", hints.path().c_str(), 1);
    Opened opened(Hints{});
    unsetenv("ROMIO_HINTS");
    EXPECT_EQ(opened.said, "");
    EXPECT_EQ(in_force(*opened.file, "romio_ds_write"), "disable") << text;
    EXPECT_EQ(in_force(*opened.file, "ind_wr_buffer_size"), "4194304") << text;
    EXPECT_EQ(in_force(*opened.file, "cb_config_list"), "*:2") << text;
  }
}

TEST(Settings, TheHdf5WindowIsNotOneFiles) {
  Opened opened(Hints{{"gpuio_hdf5_window", "3M"}});
  EXPECT_EQ(opened.ranks_that_said("gpuio_hdf5_window is ignored in an MPI_Info"), 1);
  EXPECT_EQ(in_force(*opened.file, "gpuio_hdf5_window"), "0");
}

TEST(Settings, RanksThatDisagreeDoNotHang) {
  SKIP_ON_ONE_RANK();
  const Hints odd{
      {"gpuio_collective", "native"}, {"gpuio_max_pinned", "0"}, {"gpuio_sync", "none"},
      {"gpuio_background", "off"},    {"gpuio_direct", "on"},    {"gpuio_kernel", "off"},
      {"gpuio_gpu_aware", "no"},      {"cb_buffer_size", "64k"}, {"cb_nodes", "1"},
      {"romio_cb_write", "enable"},   {"striping_unit", "64k"},  {"gpuio_stats", "on"}};
  for (const int who : {0, 1}) {
    Opened opened(rank() == who ? odd : Hints());
    EXPECT_EQ(in_force(*opened.file, "gpuio_stats"), "true");
    EXPECT_EQ(in_force(*opened.file, "cb_buffer_size") == "65536", who == 0);
    if (who == 0) {
      EXPECT_EQ(opened.ranks_that_said("cb_buffer_size must be the same on all ranks"),
                ranks() - 1);
    }
    opened.expect_working_collective();
  }
}

}  // namespace
}  // namespace suite
