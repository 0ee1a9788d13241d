// Collectives within a process's limits. Run each test in a process of its own.
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

#include <deque>

#include "mpi/harness/checkpoint.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/resident.h"
#include "mpi/harness/software_driver.h"

namespace suite {
namespace {

View pages_in_turn(int owner) { return interleaved_view(owner, 4 * kKiB); }

void write_and_read(Checkpoint& checkpoint) {
  checkpoint.write();
  checkpoint.read();
  checkpoint.write("iwrite_at_all");
}

TEST(Resources, ALimitOnFileSizeStopsNoCollective) {
  Checkpoint checkpoint(kMiB, pages_in_turn);
  rlimit old{};
  getrlimit(RLIMIT_FSIZE, &old);
  const rlimit limit{8 * rlim_t{kMiB}, old.rlim_max};
  EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
  checkpoint.open({});
  write_and_read(checkpoint);
  checkpoint.file().close();
  setrlimit(RLIMIT_FSIZE, &old);
  checkpoint.expect_file();
}

// A name that never exists cannot be left behind by a kill.
TEST(Resources, SharedMemoryNeverHasAName) {
  const int watch = inotify_init1(IN_NONBLOCK);
  SKIP_IF(inotify_add_watch(watch, "/dev/shm", IN_CREATE) < 0, "cannot watch /dev/shm");
  Checkpoint checkpoint(kMiB, pages_in_turn);
  checkpoint.open(native_with({}));
  write_and_read(checkpoint);
  std::string events(kMiB, '\0');
  events.resize(std::max<ssize_t>(0, read(watch, events.data(), events.size())));
  close(watch);
  // Other jobs' MPIs make names there too, and so do other tests' files.
  for (size_t at = 0; (at = events.find("gpuio", at)) != std::string::npos; ++at)
    EXPECT_EQ(events.compare(at, 10, "gpuio-test"), 0) << &events[at];
}

TEST(Resources, MemoryDoesNotGrowWithOpenFiles) {
  constexpr int kFew = 4;
  constexpr int kMany = 700;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  SKIP_IF(descriptors.rlim_max < rlim_t{4} * kMany || setrlimit(RLIMIT_NOFILE, &descriptors) != 0,
          "cannot open enough files");
  constexpr int kBytes = 256 * kKiB;
  const View view = pages_in_turn(rank());
  const Scratch scratch;
  const auto buffer = allocate(Memory::kDevice, kBytes);
  std::deque<File> files;
  int64_t resident = 0;
  uint64_t pinned = 0;
  for (int opened = 0; opened < kMany && !on_any_rank(testing::Test::HasFailure()); ++opened) {
    const File& file = files.emplace_back(scratch);
    file.set_view(view);
    buffer->upload(0, &opened, sizeof opened);
    EXPECT_MPI_SUCCESS(
        MPI_File_write_at_all(file, 0, buffer->data(), kBytes, MPI_BYTE, MPI_STATUS_IGNORE));
    const Bytes first = scratch.read(view.displacement, sizeof opened);
    EXPECT_EQ(*reinterpret_cast<const int*>(first.data()), opened);
    if (opened <= kFew) {
      resident = resident_bytes();
      pinned = driver_counters().pinned_bytes;
    } else if (opened % 50 == 49) {
      // The MPI keeps some tens of KiB for each file and its communicator.
      EXPECT_LE(resident_bytes() - resident, 4 * kMiB + int64_t{opened} * 64 * kKiB) << opened;
      EXPECT_LE(driver_counters().pinned_bytes, pinned) << opened;
    }
  }
}

// Takes all the communicators that the MPI has left.
class Hoard {
 public:
  Hoard() {
    constexpr size_t kMost = 5000;
    for (MPI_Comm next = MPI_COMM_NULL; held_.size() < kMost; held_.push_back(next)) {
      ran_out_ = MPI_Comm_dup(MPI_COMM_WORLD, &next) != MPI_SUCCESS;
      if (ran_out_) break;
    }
  }
  Hoard(const Hoard&) = delete;
  Hoard& operator=(const Hoard&) = delete;
  ~Hoard() {
    while (!held_.empty()) give_one_back();
  }

  bool ran_out() const { return ran_out_; }
  void give_one_back() {
    MPI_Comm_free(&held_.back());
    held_.pop_back();
  }

 private:
  std::vector<MPI_Comm> held_;
  bool ran_out_ = false;
};

TEST(Resources, CollectivesWorkWhenCommunicatorsRunOut) {
  Checkpoint early(kMiB, pages_in_turn);
  Checkpoint late(kMiB, pages_in_turn);
  early.open({});
  Hoard hoard;
  SKIP_IF(!hoard.ran_out(), "this MPI has communicators to spare");
  write_and_read(early);
  early.expect_file();

  // ROMIO needs this one for a file.
  hoard.give_one_back();
  late.open({});
  write_and_read(late);
  late.file().close();
  late.expect_file();
}

}  // namespace
}  // namespace suite
