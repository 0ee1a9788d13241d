// The model of a striped file system, judged through POSIX and the stock MPI.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/harness/striped_mount.h"

namespace suite {
namespace {

struct Opened {
  explicit Opened(const Scratch& scratch) : number(open(scratch.path().c_str(), O_RDWR)) {}
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() { close(number); }

  ssize_t write(int64_t offset, size_t bytes) const {
    return pwrite(number, Bytes(bytes).data(), bytes, offset);
  }

  int lock() const {
    struct flock whole {};
    whole.l_type = F_WRLCK;
    return fcntl(number, F_SETLK, &whole) == 0 ? 0 : errno;
  }

  int number;
};

TEST(StripedModel, SaysWhatItIs) {
  StripedFs gpfs = instant(StripedFs::kGpfs);
  gpfs.stripe_bytes = 8 * int64_t{kMiB};
  const StripedMount mount(gpfs);
  const Scratch scratch;
  const Opened file(scratch);
  struct statfs system {};
  struct stat facts {};
  EXPECT_EQ(fstatfs(file.number, &system) + fstat(file.number, &facts), 0);
  EXPECT_EQ(system.f_type, 0x47504653);
  EXPECT_EQ(facts.st_blksize, gpfs.stripe_bytes);

  mount.change_to(instant());
  EXPECT_EQ(statfs(scratch.path().c_str(), &system), 0);
  EXPECT_EQ(system.f_type, 0x0BD00BD0);
  std::array<uint32_t, 64> layout{};
  EXPECT_EQ(fgetxattr(file.number, "lustre.lov", layout.data(), sizeof layout), 32 + 8 * 24);
  EXPECT_EQ(layout[0], 0x0BD10BD0U);
  EXPECT_EQ(layout[6], 1U << 20);
  EXPECT_EQ(layout[7], 8U);

  mount.change_to(instant(StripedFs::kLustreBare));
  EXPECT_EQ(fgetxattr(file.number, "lustre.lov", layout.data(), sizeof layout), -1);
}

TEST(StripedModel, CountsEveryRanksWrites) {
  const StripedMount mount;
  const Scratch scratch;
  const Opened file(scratch);
  const StripedFsReport report = mount.count([&] {
    EXPECT_EQ(file.write(rank(), 1), 1);
    EXPECT_EQ(file.write(int64_t{kMiB} * (1 + rank()), kMiB), kMiB);
  });
  EXPECT_EQ(report.writes, 2 * ranks());
  EXPECT_EQ(report.bytes_written, (kMiB + 1) * ranks());
  EXPECT_EQ(report.unaligned_writes, ranks());
  EXPECT_EQ(report.shared_stripes, 1);
  EXPECT_EQ(report.most_writers_of_a_stripe, ranks());
}

// A busy machine can only make it slower, so this bound always holds.
TEST(StripedModel, RanksShareTheLinkEvenThroughTheMpisAio) {
  StripedFs slow;
  slow.link_rate = 50;
  const StripedMount mount(slow);
  const Scratch scratch;
  const File file(scratch, {{"gpuio_enable", "false"}});
  Bytes data = noise(kMiB, 1);
  const auto start = std::chrono::steady_clock::now();
  const StripedFsReport report = mount.count([&] {
    const Arguments arguments{file, MPI_Offset{kMiB} * rank(), data.data(), kMiB, MPI_BYTE};
    EXPECT_MPI_SUCCESS(perform(call_named("iwrite_at"), arguments).error);
  });
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(20 * ranks()));
  EXPECT_EQ(report.bytes_written, kMiB * ranks());
  EXPECT_BYTES(scratch.read(size_t{kMiB} * rank(), kMiB), data);
}

TEST(StripedModel, HasThreeKindsOfLocks) {
  const StripedMount mount;
  const Scratch scratch;
  EXPECT_EQ(count_ranks(Opened(scratch).lock() == 0), 1);
  mount.change_to(instant(StripedFs::kLustre, StripedFs::kOfEachNode));
  const int all_nodes = nodes();
  EXPECT_EQ(count_ranks(Opened(scratch).lock() == 0), all_nodes);
  mount.change_to(instant(StripedFs::kLustre, StripedFs::kRefused));
  EXPECT_EQ(Opened(scratch).lock(), ENOSYS);
}

TEST(StripedModel, FailsTheFirstCloseAfterAWrite) {
  StripedFs model = instant();
  model.fails_first_close = true;
  const StripedMount mount(model);
  const Scratch scratch;
  const Opened file(scratch);
  EXPECT_EQ(close(dup(file.number)), 0);
  EXPECT_EQ(file.write(0, 1), 1);
  EXPECT_EQ(close(dup(file.number)), -1);
  EXPECT_EQ(errno, EIO);
  EXPECT_EQ(close(dup(file.number)), 0);
}

}  // namespace
}  // namespace suite
