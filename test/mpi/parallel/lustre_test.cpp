// Lustre at its default settings: a new file's stripes, direct I/O, extent locks and size queries.
#include <sys/stat.h>

#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/striped_mount.h"

namespace suite {
namespace {

constexpr int kCreate = MPI_MODE_CREATE | MPI_MODE_RDWR;

StripedFs with_stripes(int count, StripedFs::Kind kind = StripedFs::kLustre) {
  StripedFs model = instant(kind);
  model.stripe_count = count;
  return model;
}

void remove_file(const std::string& path) {
  barrier();
  if (rank() == 0) SUITE_MPI(MPI_File_delete(path.c_str(), MPI_INFO_NULL));
  barrier();
}

TEST(Lustre, ANewFileGetsTheHintedStripesOrOneForEachNode) {
  struct Case {
    const char* name;
    StripedFs model;
    int count_of_folder;
    Hints hints;
    int64_t size;
    int64_t count;
  };
  const StripedFs plain = with_stripes(1);
  const StripedMount mount;
  for (const Case& one : {
           Case{"default", plain, 0, {}, kMiB, nodes()},
           {"off", plain, 0, {{"gpuio_max_stripes", "0"}}, kMiB, 1},
           {"limit", plain, 0, {{"gpuio_max_stripes", "2"}}, kMiB, 2},
           {"disabled", plain, 0, {{"gpuio_enable", "false"}}, kMiB, 1},
           {"both", plain, 0, {{"striping_factor", "5"}, {"striping_unit", "2M"}}, 2 * kMiB, 5},
           {"one", plain, 0, {{"striping_factor", "1"}}, kMiB, 1},
           {"all", plain, 0, {{"striping_factor", "-1"}}, kMiB, plain.targets},
           {"unit", plain, 0, {{"striping_unit", "100000"}}, 128 * kKiB, nodes()},
           {"for-the-mpi", plain, 0, {{"start_iodevice", "2"}}, kMiB, 1},
           {"own-like-the-default", plain, 1, {}, kMiB, 1},
           {"own-and-hint", plain, 1, {{"striping_factor", "6"}}, kMiB, 6},
           {"own-and-unit", plain, 3, {{"striping_unit", "2M"}}, 2 * kMiB, 3},
           {"progressive-and-unit",
            instant(StripedFs::kLustreProgressive),
            0,
            {{"striping_unit", "2M"}},
            kMiB,
            1},
           {"wide", with_stripes(4), 0, {}, kMiB, 4},
           {"progressive", instant(StripedFs::kLustreProgressive), 0, {}, kMiB, 1},
       }) {
    SCOPED_TRACE(one.name);
    mount.change_to(one.model);
    const std::string path =
        mount.make_folder(one.name, one.count_of_folder > 0 ? kMiB : 0, one.count_of_folder) +
        "/new";
    File(MPI_COMM_WORLD, path, one.hints, kCreate).close();
    const StripedFsLayout layout = mount.layout_of(path);
    EXPECT_EQ(layout.composite, one.model.kind == StripedFs::kLustreProgressive);
    EXPECT_EQ(layout.components[0].stripe_bytes, one.size);
    EXPECT_EQ(layout.components[0].stripe_count, one.count);
    remove_file(path);
  }
}

TEST(Lustre, AFileThatGpuioCreatesIsExclusiveAndHasTheUsualPermissions) {
  const StripedMount mount(with_stripes(1));
  const std::string path = mount.folder() + "/new";
  const mode_t old_mask = umask(027);
  for (const int wrong : {MPI_MODE_CREATE | MPI_MODE_RDONLY, kCreate | MPI_MODE_WRONLY}) {
    MPI_File none = MPI_FILE_NULL;
    EXPECT_EQ(error_class(MPI_File_open(MPI_COMM_WORLD, path.c_str(), wrong, MPI_INFO_NULL, &none)),
              MPI_ERR_AMODE);
  }
  constexpr int kMode = kCreate | MPI_MODE_EXCL;
  File file(MPI_COMM_WORLD, path, {}, kMode);
  umask(old_mask);
  int mode = 0;
  EXPECT_MPI_SUCCESS(MPI_File_get_amode(file, &mode));
  EXPECT_EQ(mode, kMode);
  file.close();
  EXPECT_EQ(mount.layout_of(path).components[0].stripe_count, nodes());
  struct stat info {};
  EXPECT_EQ(stat(path.c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0640U);
  MPI_File again = MPI_FILE_NULL;
  EXPECT_EQ(error_class(MPI_File_open(MPI_COMM_WORLD, path.c_str(), kMode, MPI_INFO_NULL, &again)),
            MPI_ERR_FILE_EXISTS);
  remove_file(path);
}

Checkpoint::Views blocks_of(int bytes) {
  return [bytes](int owner) { return interleaved_view(owner, bytes); };
}

TEST(Lustre, EveryNodeWritesAndReadsOneStripeDirectly) {
  constexpr int kBytes = 8 * kMiB;
  const StripedMount mount;
  for (const auto kind : {StripedFs::kLustre, StripedFs::kLustreSelfExtending}) {
    mount.change_to(with_stripes(1, kind));
    for (const Memory memory : {Memory::kDevice, Memory::kHost}) {
      for (const int block : {4 * kKiB, kBytes}) {
        Checkpoint checkpoint(kBytes, blocks_of(block), memory);
        checkpoint.open({});
        for (const std::string call :
             {"write_at_all", "iwrite_at_all", "read_at_all", "write_at"}) {
          if (call == "write_at" && block != kBytes) continue;
          SCOPED_TRACE(testing::Message() << call << " of blocks of " << block << " in "
                                          << name_of(memory) << " memory, " << name_of(kind));
          const bool writes = call_named(call).writes;
          const StripedFsReport report =
              mount.count([&] { writes ? checkpoint.write(call) : checkpoint.read(call); });
          EXPECT_EQ(report.direct_writes, report.writes);
          // Each reader first takes one lock, by which its client knows the size.
          EXPECT_LE(report.reads - report.direct_reads, writes ? 0 : ranks() + 1);
          EXPECT_EQ(report.direct_reads > 0, !writes);
          EXPECT_EQ(report.writers, writes ? ranks() : 0);
          EXPECT_LE(report.extent_locks, writes ? 0 : ranks() + 1);
          EXPECT_EQ(report.size_queries, 0);
        }
        checkpoint.expect_file();
      }
    }
  }
}

TEST(Lustre, WritesIntoTheCacheKeepOneClientForEachObject) {
  const StripedMount mount(with_stripes(3));
  for (const char* call : {"write_at_all", "iwrite_at_all"}) {
    Checkpoint checkpoint(12 * kMiB, blocks_of(12 * kMiB));
    checkpoint.open({{"gpuio_direct", "false"}}, MPI_MODE_WRONLY);
    const StripedFsReport report = mount.count([&] { checkpoint.write(call); });
    EXPECT_EQ(report.direct_writes, 0) << call;
    EXPECT_EQ(report.most_writers_of_a_target, 1) << call;
    EXPECT_EQ(report.extent_locks, 3) << call;
    checkpoint.expect_file();
  }
}

TEST(Lustre, CbNodesLimitsTheWritersOfEveryCollective) {
  const StripedMount mount;
  for (const char* call : {"write_at_all", "write_at_all_begin", "iwrite_at_all"}) {
    Checkpoint checkpoint(4 * kMiB, blocks_of(2 * kMiB));
    checkpoint.open({{"cb_nodes", "1"}});
    EXPECT_EQ(mount.count([&] { checkpoint.write(call); }).writers, 1) << call;
    checkpoint.expect_file();
  }
}

TEST(Lustre, AnOpenAndACloseAskNoTargetForTheSize) {
  const StripedMount mount;
  const std::string path = mount.folder() + "/new";
  const StripedFsReport created =
      mount.count([&] { File(MPI_COMM_WORLD, path, {}, kCreate).close(); });
  EXPECT_EQ(created.size_queries + created.extent_locks, 0);
  remove_file(path);
  const Scratch scratch(noise(4 * kMiB, 1));
  for (const int mode : {MPI_MODE_RDONLY, MPI_MODE_WRONLY, MPI_MODE_RDWR})
    EXPECT_EQ(mount.count([&] { File(scratch, {}, mode).close(); }).size_queries, 0) << mode;
}

// The last bytes are in the middle of a page, and the rest of the buffer must stay as it is.
TEST(Lustre, ADirectReadStopsAtTheEndOfTheFile) {
  constexpr int kBytes = 8 * kMiB;
  const StripedMount mount;
  const Bytes stored = noise(size_t{kBytes} * ranks() - 5000, 1);
  const Scratch scratch(stored);
  for (const int block : {4 * kKiB, kBytes}) {
    const View view = interleaved_view(rank(), block);
    const File file(scratch);
    file.set_view(view);
    Bytes expected = noise(kBytes, 2);
    const auto buffer = buffer_holding(expected, Memory::kHost);
    const Bytes arriving =
        gather(stored, 0, before_end(view.locate(0, kBytes), static_cast<int64_t>(stored.size())));
    std::copy(arriving.begin(), arriving.end(), expected.begin());
    const Outcome outcome =
        perform(call_named("read_at_all"), {file, 0, buffer->data(), kBytes, MPI_BYTE});
    EXPECT_EQ(outcome.bytes(), static_cast<int64_t>(arriving.size()));
    EXPECT_BYTES(contents(*buffer), expected);
  }
}

}  // namespace
}  // namespace suite
