// What job scripts and containers do to a job.
#include <cstdlib>

#include "fakes/preload/message_spy.h"
#include "mpi/gpu/library.h"
#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/summary.h"

namespace suite {
namespace {

std::string in_force(MPI_File file, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  char value[MPI_MAX_INFO_VAL + 1] = {};
  int found = 0;
  SUITE_MPI(MPI_File_get_info(file, &info));
  SUITE_MPI(MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found));
  SUITE_MPI(MPI_Info_free(&info));
  return value;
}

// Opens a file while a variable is set, and keeps what gpuio has said meanwhile.
struct OpenedWith {
  OpenedWith(const char* variable, const std::string& value, const Hints& hints = {}) {
    setenv(variable, value.c_str(), 1);
    testing::internal::CaptureStderr();
    file.emplace(scratch, hints);
    said = testing::internal::GetCapturedStderr();
    unsetenv(variable);
  }

  Scratch scratch{{}, MPI_COMM_SELF};
  std::optional<File> file;
  std::string said;
};

TEST(JobScript, CraysVariableGivesHints) {
  const OpenedWith opened(
      "MPICH_MPIIO_HINTS",
      "*.{none,other}:gpuio_depth=3:gpuio_kernel=false,"
      "*/{none,gpuio-test}-*:gpuio_max_pinned=8M,"
      "*:gpuio_max_pinned=4M:gpuio_direct=true:cb_config_list=#*:*#:gpuio_depth=5",
      {{"gpuio_direct", "false"}});
  EXPECT_EQ(opened.said, "");
  EXPECT_EQ(in_force(*opened.file, "gpuio_max_pinned"), "8M");
  EXPECT_EQ(in_force(*opened.file, "gpuio_depth"), "5");
  EXPECT_EQ(in_force(*opened.file, "gpuio_kernel"), "auto");
  EXPECT_EQ(in_force(*opened.file, "gpuio_direct"), "false");
  EXPECT_EQ(in_force(*opened.file, "cb_config_list"), "*:*");
}

TEST(JobScript, AMistakeInCraysVariableDrawsAMessage) {
  for (const auto& [value, words] : Hints{{"gpuio_stats=1", "put a pattern before it"},
                                          {"*:gpuio_stats", "in MPICH_MPIIO_HINTS is ignored"},
                                          {"*:gpuio_stast=1", "Did you mean gpuio_stats?"},
                                          {"*:romio_ds_write=enable", "can undo other writes"}}) {
    const OpenedWith opened("MPICH_MPIIO_HINTS", value);
    EXPECT_NE(opened.said.find(words), std::string::npos) << value << ": " << opened.said;
  }
}

TEST(JobScript, SwappedLettersInAFileOfHintsDrawAMessage) {
  const std::string text = "romio_cb_wirte enable\n";
  const Scratch hints(Bytes(text.begin(), text.end()), MPI_COMM_SELF);
  const OpenedWith opened("ROMIO_HINTS", hints.path());
  EXPECT_NE(
      opened.said.find("romio_cb_wirte is no hint that gpuio knows. Did you mean romio_cb_write?"),
      std::string::npos)
      << opened.said;
}

// Ranks that share memory send no message.
TEST(Containers, RanksStillShareTheirNodeOrAreToldWhyNot) {
  const char* walls = std::getenv("TEST_CONTAINED");
  SKIP_IF(walls == nullptr, "needs test/mpi/kernel/contained");
  const bool shares = std::string(walls).find("--ipc") == std::string::npos;
  Checkpoint checkpoint(kMiB);
  testing::internal::CaptureStderr();
  checkpoint.open(with_summary(native_with({})));
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_EQ(count_ranks(said.find("one IPC namespace") != std::string::npos), shares ? 0 : 1)
      << said;
  const auto report =
      reinterpret_cast<decltype(&message_spy_report)>(require(RTLD_DEFAULT, "message_spy_report"));
  checkpoint.write();
  checkpoint.read();
  EXPECT_EQ(on_any_rank(report().messages > 0), !shares);
  checkpoint.expect_file();
  EXPECT_EQ(Summary([&] { checkpoint.file().close(); }).calls("native"), 2 * ranks());
}

}  // namespace
}  // namespace suite
