// The model of a striped file system, judged through POSIX and the stock MPI.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <thread>

#include "mpi/harness/calls.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/file.h"
#include "mpi/harness/striped_mount.h"

namespace suite {
namespace {

using std::chrono::milliseconds;
using Numbers = std::vector<int64_t>;

constexpr int64_t kMebi = kMiB;
constexpr int64_t kGibi = 1024 * kMebi;

char* page_aligned() {
  alignas(4096) static char memory[kMiB];
  return memory;
}

struct Opened {
  explicit Opened(const std::string& path, int flags = O_RDWR | O_CREAT)
      : number(open(path.c_str(), flags, 0600)) {}
  explicit Opened(const Scratch& scratch, int flags = O_RDWR) : Opened(scratch.path(), flags) {}
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() { close(number); }

  ssize_t write(int64_t offset, size_t bytes) const {
    return pwrite(number, page_aligned(), bytes, offset);
  }

  ssize_t read(int64_t offset, size_t bytes) const {
    return pread(number, page_aligned(), bytes, offset);
  }

  int lock() const {
    struct flock whole {};
    whole.l_type = F_WRLCK;
    return fcntl(number, F_SETLK, &whole) == 0 ? 0 : errno;
  }

  int number;
};

void in_turn(const std::function<void()>& work) {
  for (int turn = 0; turn < ranks(); ++turn) {
    if (turn == rank()) work();
    barrier();
  }
}

// A busy machine can only make it longer, so a lower bound always holds.
std::chrono::nanoseconds time_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  barrier();
  work();
  barrier();
  return std::chrono::steady_clock::now() - start;
}

StripedFs with_cache(StripedFs model, int64_t bytes = 64 * kMebi) {
  model.cache_bytes = bytes;
  return model;
}

std::string own_name(const std::string& folder, const char* name) {
  return folder + "/" + name + std::to_string(rank());
}

// lustre.lov, read by the offsets of its fields.
class Attribute {
 public:
  explicit Attribute(const std::string& path) : bytes_(4096, '\0') {
    bytes_.resize(std::max<ssize_t>(getxattr(path.c_str(), "lustre.lov", bytes_.data(), 4096), 0));
  }

  const std::string& bytes() const { return bytes_; }

  // The pattern, the stripe's size, the stripe count, and the attribute's size.
  Numbers plain() const { return plain_at(0, static_cast<int64_t>(bytes_.size())); }

  // For each, its flags, begin and end, and then the numbers of a plain layout.
  std::vector<Numbers> components() const {
    std::vector<Numbers> all;
    for (size_t entry = 32; all.size() < field<uint16_t>(14); entry += 48) {
      Numbers numbers = plain_at(field<uint32_t>(entry + 24), field<uint32_t>(entry + 28));
      numbers.insert(numbers.begin(), {field<uint32_t>(entry + 4), field<int64_t>(entry + 8),
                                       field<int64_t>(entry + 16)});
      all.push_back(numbers);
    }
    return all;
  }

 private:
  template <class Number>
  Number field(size_t at) const {
    Number value = 0;
    bytes_.copy(reinterpret_cast<char*>(&value), sizeof value, at);
    return value;
  }

  Numbers plain_at(size_t at, int64_t size) const {
    return {field<uint32_t>(at + 4), field<uint32_t>(at + 24), field<int16_t>(at + 28), size};
  }

  std::string bytes_;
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
  EXPECT_EQ(layout[7], 0xFFFF0008U);

  mount.change_to(instant(StripedFs::kLustreBare));
  EXPECT_EQ(fgetxattr(file.number, "lustre.lov", layout.data(), sizeof layout), -1);

  mount.change_to(instant(StripedFs::kCeph));
  EXPECT_EQ(fstatfs(file.number, &system), 0);
  EXPECT_EQ(system.f_type, 0x00C36400);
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

TEST(StripedModel, TheLinkHoldsEvenThroughTheMpisAio) {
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
  EXPECT_GE(std::chrono::steady_clock::now() - start, milliseconds(20));
  EXPECT_EQ(report.bytes_written, kMiB * ranks());
  EXPECT_BYTES(scratch.read(size_t{kMiB} * rank(), kMiB), data);
}

TEST(StripedModel, TheCacheHidesNoByteFromASyncAndHoldsOnlySoMany) {
  StripedFs model = with_cache(instant(), 2 * kMebi);
  model.link_rate = 100;
  model.stripe_count = 1;
  const StripedMount mount(model);
  const Opened file(own_name(mount.folder(), "file"));
  EXPECT_GE(time_of([&] {
              EXPECT_EQ(file.write(0, 900'000), 900'000);
              EXPECT_EQ(fsync(file.number), 0);
            }),
            milliseconds(9));
  EXPECT_GE(time_of([&] {
              for (int64_t at = 0; at < 6 * kMebi; at += kMebi)
                EXPECT_EQ(file.write(at, kMiB), kMiB);
            }),
            milliseconds(40));

  model.link_rate = 0;
  model.copy_rate = 50;
  mount.change_to(model);
  EXPECT_GE(time_of([&] {
              std::thread other([&] { EXPECT_EQ(file.write(0, kMiB), kMiB); });
              EXPECT_EQ(file.write(kMiB, kMiB), kMiB);
              other.join();
            }),
            milliseconds(40));
}

TEST(StripedModel, TheCacheMergesSmallWritesAndOnlyNfsAndFuseSendThemAtAClose) {
  const StripedMount mount;
  for (const auto kind :
       {StripedFs::kLustre, StripedFs::kCeph, StripedFs::kNfs, StripedFs::kFuse}) {
    SCOPED_TRACE(name_of(kind));
    mount.change_to(with_cache(instant(kind)));
    const Opened file(own_name(mount.folder(), "file"));
    const auto sent_by = [&](const auto& work) { return mount.count(work).target_writes; };
    EXPECT_EQ(sent_by([&] {
                for (int64_t at = 0; at < 100'000; at += 1000)
                  EXPECT_EQ(file.write(at, 1000), 1000);
              }),
              0);
    const bool at_close = kind == StripedFs::kNfs || kind == StripedFs::kFuse;
    EXPECT_EQ(sent_by([&] { close(dup(file.number)); }), at_close ? ranks() : 0);
    EXPECT_EQ(sent_by([&] { fsync(file.number); }), at_close ? 0 : ranks());
  }
}

// Lustre 2.17 took 4 locks for 32 write RPCs where each client kept to its own targets, 89 for 84
// where they took 4 MiB in turn, and 32 for 32 where each had one half of 32 MiB. Its clients did
// not alternate as strictly as these do.
TEST(StripedModel, RanksTheRoutesAsARealLustreDoes) {
  SKIP_IF(nodes() != 2 || ranks() != 2, "needs two nodes of one rank");
  StripedFs model = with_cache(instant());
  model.stripe_count = 4;
  const StripedMount mount(model);
  const auto counts = [&](int64_t mebibytes, int64_t run, int flags = 0) {
    const Scratch scratch;
    const Opened file(scratch, O_RDWR | flags);
    const StripedFsReport report = mount.count([&] {
      for (int64_t own = 0; own < mebibytes / 2; ++own) {
        const int64_t stripe = (own / run * 2 + rank()) * run + own % run;
        in_turn([&] { EXPECT_EQ(file.write(stripe * kMiB, kMiB), kMiB); });
      }
      fsync(file.number);
    });
    return Numbers{report.extent_locks, report.callbacks, report.target_writes};
  };
  EXPECT_EQ(counts(32, 1), (Numbers{4, 0, 8}));
  EXPECT_EQ(counts(32, 16), (Numbers{32, 28, 32}));
  EXPECT_EQ(counts(128, 1), (Numbers{4, 0, 32}));
  EXPECT_EQ(counts(128, 4), (Numbers{128, 124, 128}));
  EXPECT_EQ(counts(32, 4, O_DIRECT), (Numbers{0, 0, 32}));
}

TEST(StripedModel, ReadersShareALockAndDirectWritesTakeItAway) {
  SKIP_IF(nodes() != ranks(), "needs one rank on each node");
  const StripedMount mount(with_cache(instant()));
  const Scratch scratch(Bytes(8 * kKiB));
  const Opened buffered(scratch);
  const Opened direct(scratch, O_RDWR | O_DIRECT);
  StripedFsReport report = mount.count([&] {
    EXPECT_EQ(buffered.read(0, 10), 10);
    EXPECT_EQ(buffered.read(5000, 10), 10);
    EXPECT_EQ(direct.read(0, 4096), 4096);
  });
  EXPECT_EQ((Numbers{report.extent_locks, report.callbacks, report.direct_reads}),
            (Numbers{ranks(), 0, ranks()}));
  report = mount.count([&] { EXPECT_EQ(direct.write(0, 4096), 4096); });
  EXPECT_EQ((Numbers{report.extent_locks, report.callbacks, report.direct_writes}),
            (Numbers{0, ranks(), ranks()}));
}

TEST(StripedModel, DirectIoIsInWholePages) {
  const StripedMount mount;
  const Scratch scratch;
  const Opened file(scratch, O_RDWR | O_DIRECT);
  const auto error_of = [](ssize_t moved) { return moved < 0 ? errno : 0; };
  EXPECT_EQ(fcntl(file.number, F_GETFL) & (O_DIRECT | O_NOATIME), O_DIRECT);
  EXPECT_EQ(error_of(file.write(4096, 4096)), 0);
  EXPECT_EQ(error_of(file.write(512, 4096)), EINVAL);
  EXPECT_EQ(error_of(file.read(0, 512)), EINVAL);
  EXPECT_EQ(error_of(pwrite(file.number, page_aligned() + 512, 4096, 0)), EINVAL);
  EXPECT_EQ(fcntl(file.number, F_SETFL, 0), 0);
  EXPECT_EQ(error_of(file.write(1, 1)), 0);
}

TEST(StripedModel, AsksEachOfAFilesTargetsForItsSize) {
  StripedFs model = instant();
  model.stripe_count = 3;
  model.message_us = 5000;
  const StripedMount mount(model);
  const Scratch scratch;
  const Opened file(scratch);
  struct stat facts {};
  struct statx more {};
  const auto asked_by = [&](const auto& work) { return mount.count(work).size_queries; };
  EXPECT_EQ(asked_by([&] { stat(scratch.path().c_str(), &facts); }), 3 * ranks());
  EXPECT_EQ(asked_by([&] { fstat(file.number, &facts); }), 3 * ranks());
  EXPECT_EQ(asked_by([&] { statx(file.number, "", AT_EMPTY_PATH, STATX_SIZE, &more); }),
            3 * ranks());
  EXPECT_EQ(asked_by([&] { lseek(file.number, 0, SEEK_END); }), 3 * ranks());
  EXPECT_EQ(asked_by([&] {
              statx(file.number, "", AT_EMPTY_PATH, STATX_TYPE | STATX_INO, &more);
              lseek(file.number, 0, SEEK_SET);
              stat(mount.folder().c_str(), &facts);
            }),
            0);
  EXPECT_GE(time_of([&] { fstat(file.number, &facts); }), milliseconds(5));
}

TEST(StripedModel, FilesAndFoldersInheritLayouts) {
  const StripedMount mount(instant(perlmutter()));
  const std::string plain = mount.make_folder("plain");
  const std::string wide = mount.make_folder("wide", 0, -1);
  const std::string inner =
      mount.make_folder("outer", 2 * kMiB, 3) + "/inner" + std::to_string(rank());
  EXPECT_EQ(mkdir(inner.c_str(), 0700), 0);
  const auto of_a_file_in = [](const std::string& folder) {
    const Opened file(own_name(folder, "file"));
    return Attribute(own_name(folder, "file")).plain();
  };
  EXPECT_EQ(Attribute(mount.folder()).plain(), (Numbers{1, kMiB, 1, 32}));
  EXPECT_EQ(Attribute(plain).bytes(), Attribute(mount.folder()).bytes());
  EXPECT_EQ(mount.layout_of(plain).count, 0);
  EXPECT_EQ(of_a_file_in(plain), (Numbers{1, kMiB, 1, 32 + 24}));
  EXPECT_EQ(Attribute(wide).plain(), (Numbers{1, 0, -1, 32}));
  EXPECT_EQ(of_a_file_in(wide), (Numbers{1, kMiB, 64, 32 + 64 * 24}));
  EXPECT_EQ(of_a_file_in(inner), (Numbers{1, 2 * kMebi, 3, 32 + 3 * 24}));

  StripedFs as_formatted = instant();
  as_formatted.shows_default = false;
  mount.change_to(as_formatted);
  EXPECT_EQ(Attribute(mount.folder()).bytes() + Attribute(plain).bytes(), "");
}

TEST(StripedModel, TakesALayoutOnlyWhileAFileHasNone) {
  constexpr int kDelayCreate = O_NOCTTY | O_ASYNC;
  const StripedMount mount(instant(perlmutter()));
  const auto by_attribute = [](const std::string& path, uint32_t bytes, int count) {
    return setxattr(path.c_str(), "lustre.lov", plain_layout(bytes, count).data(), 32, 0) == 0
               ? 0
               : errno;
  };
  const auto by_ioctl = [](const Opened& file, int count) {
    return ioctl(file.number, _IOW('f', 154, long), plain_layout(0, count).data()) == 0 ? 0 : errno;
  };
  const auto stripes_of = [&](const std::string& path) {
    return mount.layout_of(path).components[0].stripe_count;
  };

  const std::string node = own_name(mount.folder(), "node");
  EXPECT_EQ(mknod(node.c_str(), S_IFREG | 0600, 0), 0);
  EXPECT_EQ(Attribute(node).bytes(), "");
  EXPECT_EQ(by_attribute(node, 1000, 4), EINVAL);
  EXPECT_EQ(by_attribute(node, 64 * kKiB, 100), 0);
  EXPECT_EQ(by_attribute(node, kMiB, 2), 0);
  EXPECT_EQ(by_ioctl(Opened(node), 2), EEXIST);
  EXPECT_EQ(Attribute(node).plain(), (Numbers{1, 65536, 64, 32 + 64 * 24}));

  const std::string delayed = own_name(mount.folder(), "delayed");
  const Opened file(delayed, O_RDWR | O_CREAT | O_EXCL | kDelayCreate);
  EXPECT_EQ(file.write(0, 1) < 0 ? errno : 0, EBADF);
  EXPECT_EQ(by_ioctl(file, 5), 0);
  EXPECT_EQ(by_ioctl(file, 6), EEXIST);
  EXPECT_EQ(file.write(0, 1), 1);
  EXPECT_EQ(stripes_of(delayed), 5);

  // The name, and perhaps the inode, are used again. The first ordinary open is then too early.
  EXPECT_EQ(unlink(node.c_str()) + mknod(node.c_str(), S_IFREG | 0600, 0), 0);
  EXPECT_EQ(by_ioctl(Opened(node), 2), EEXIST);
  EXPECT_EQ(stripes_of(node), 1);
  const Scratch older;
  EXPECT_EQ(by_ioctl(Opened(older, O_RDWR | O_CREAT | kDelayCreate), 2), EEXIST);
}

TEST(StripedModel, MakesComponentsWhenTheyAreWritten) {
  using Rows = std::vector<Numbers>;
  constexpr int64_t kExists = 0x10;
  constexpr int64_t kRoom = 0x40;
  constexpr int64_t kHead = kMebi / 4;
  const StripedMount mount(instant(StripedFs::kLustreProgressive));
  const std::string path = own_name(mount.folder(), "file");
  const Opened file(path);
  EXPECT_EQ(Attribute(path).components(), (Rows{{kExists, 0, 4 * kMebi, 1, kMiB, 1, 32 + 24},
                                                {0, 4 * kMebi, -1, 1, 4 * kMebi, -1, 32}}));
  EXPECT_EQ(file.write(4 * kMebi, 1), 1);
  EXPECT_EQ(Attribute(path).components().at(1),
            (Numbers{kExists, 4 * kMebi, -1, 1, 4 * kMebi, 8, 32 + 8 * 24}));

  EXPECT_EQ(ftruncate(file.number, 0), 0);
  mount.change_to(instant(frontier()));
  Rows rows{{0, 0, kHead, 0x100, kHead, 0, 32},
            {0, kHead, kHead, 1, kMiB, 1, 48},
            {kRoom, kHead, 8 * kMebi, 1, 64 * kMebi / 1024, 1, 32},
            {0, 8 * kMebi, 8 * kMebi, 1, kMiB, 1, 48},
            {kRoom, 8 * kMebi, 128 * kGibi, 1, 16 * kGibi / 1024, 1, 32},
            {0, 128 * kGibi, 128 * kGibi, 1, kMiB, 8, 48},
            {kRoom, 128 * kGibi, -1, 1, 256 * kGibi / 1024, 8, 32}};
  const Attribute of_root(mount.folder());
  EXPECT_EQ(of_root.components(), rows);
  rows[0][0] = kExists;
  EXPECT_EQ(Attribute(path).components(), rows);

  const std::string copy = own_name(mount.folder(), "copy");
  EXPECT_EQ(mknod(copy.c_str(), S_IFREG | 0600, 0), 0);
  EXPECT_EQ(setxattr(copy.c_str(), "lustre.lov", of_root.bytes().data(), of_root.bytes().size(), 0),
            0);
  EXPECT_EQ(Attribute(copy).components(), rows);

  EXPECT_EQ(file.write(9 * kMebi, 1), 1);
  rows[1] = {kExists, kHead, 8 * kMebi, 1, kMiB, 1, 48 + 24};
  rows[3] = {kExists, 8 * kMebi, 8 * kMebi + 16 * kGibi, 1, kMiB, 1, 48 + 24};
  rows[4][1] = rows[3][2];
  rows.erase(rows.begin() + 2);
  EXPECT_EQ(Attribute(path).components(), rows);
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
