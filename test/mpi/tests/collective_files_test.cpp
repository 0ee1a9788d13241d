// Open modes and names, which an aggregator's own descriptor must respect.
#include <filesystem>
#include <fstream>

#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file_spy.h"

namespace suite {
namespace {

namespace fs = std::filesystem;

template <class Step>
void once(Step step) {
  barrier();
  if (rank() == 0) step();
  barrier();
}

void make_empty_file(const fs::path& path) { std::ofstream{path}.flush(); }

TEST(Collectives, SyncReachesEveryDescriptorThatWrote) {
  Checkpoint checkpoint;
  checkpoint.open({});
  const FileSpy spy(checkpoint.scratch());
  for (int round = 0; round < 2; ++round) {
    checkpoint.write();
    EXPECT_TRUE(on_any_rank(spy.report().unsynced_descriptors > 0));
    EXPECT_MPI_SUCCESS(MPI_File_sync(checkpoint.file()));
    EXPECT_EQ(spy.report().unsynced_descriptors, 0U);
  }
}

TEST(Collectives, WriteToAnExclusivelyCreatedFile) {
  Checkpoint checkpoint;
  once([&] { fs::remove(checkpoint.scratch().path()); });
  checkpoint.open({}, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY);
  checkpoint.write();
  checkpoint.file().close();
  checkpoint.expect_file();
}

int descriptors_of(const std::string& path) {
  int count = 0;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    std::error_code closed_meanwhile;
    const std::string target = fs::read_symlink(entry, closed_meanwhile);
    count += target == path || target == path + " (deleted)";
  }
  return count;
}

TEST(Collectives, DeleteOnCloseLeavesNeitherTheFileNorADescriptor) {
  Checkpoint checkpoint;
  const std::string path = fs::canonical(checkpoint.scratch().path());
  checkpoint.open({}, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
  checkpoint.write();
  checkpoint.read();
  checkpoint.expect_file();
  EXPECT_TRUE(on_any_rank(descriptors_of(path) > 0));
  checkpoint.file().close();
  EXPECT_FALSE(fs::exists(path));
  EXPECT_EQ(descriptors_of(path), 0);
}

TEST(Collectives, AReadOnlyFileIsReadAndNotWritten) {
  Checkpoint checkpoint;
  once([&] { fs::permissions(checkpoint.scratch().path(), fs::perms::owner_read); });
  checkpoint.open({}, MPI_MODE_RDONLY);
  EXPECT_EQ(error_class(checkpoint.perform(call_named("write_at_all")).error), MPI_ERR_READ_ONLY);
  checkpoint.read();
  checkpoint.file().close();
  checkpoint.expect_file();
}

TEST(Collectives, FollowTheFileWhenAnotherTakesItsName) {
  Checkpoint checkpoint;
  const std::string path = checkpoint.scratch().path();
  checkpoint.open({});
  once([&] {
    fs::rename(path, path + ".moved");
    make_empty_file(path);
  });
  checkpoint.read();
  checkpoint.write();
  checkpoint.file().close();
  EXPECT_EQ(fs::file_size(path), 0U);
  once([&] { fs::rename(path + ".moved", path); });
  checkpoint.expect_file();
}

TEST(Collectives, FollowARelativeNameAfterAChangeOfFolder) {
  Checkpoint checkpoint;
  const fs::path before = fs::current_path();
  const fs::path path = fs::absolute(checkpoint.scratch().path());
  const fs::path elsewhere = path.string() + ".folder";
  once([&] {
    fs::create_directory(elsewhere);
    make_empty_file(elsewhere / path.filename());
  });
  fs::current_path(path.parent_path());
  checkpoint.open({}, MPI_MODE_RDWR, path.filename());
  fs::current_path(elsewhere);
  checkpoint.read();
  checkpoint.write();
  checkpoint.file().close();
  EXPECT_EQ(fs::file_size(path.filename()), 0U);
  fs::current_path(before);
  once([&] { fs::remove_all(elsewhere); });
  checkpoint.expect_file();
}

}  // namespace
}  // namespace suite
