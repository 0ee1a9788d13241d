#include "store/descriptor.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "support/timed.hpp"

namespace gpuio {
namespace {

template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

int open_if_same(const std::string& path, const FileIdentity& file, int flags) {
  if (!file.is_at(AT_FDCWD, path.c_str())) return -1;
  const int number = uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC); });
  if (number < 0 || file.is_at(number)) return number;
  ::close(number);
  return -1;
}

bool can_borrow(int number, const FileIdentity& file) {
  if (number < 0 || !file.is_at(number)) return false;
  const int flags = fcntl(number, F_GETFL);
  return flags >= 0 && (flags & (O_APPEND | O_DIRECT)) == 0;
}

// By its name, under which profilers know it. If that leads elsewhere by now, the MPI's own
// descriptor still leads to the file.
int open_again(const FileIdentity& file, int flags) {
  int number = open_if_same(file.path, file, flags);
  if (number >= 0 || !file.device) return number;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
  while (folder && number < 0) {
    const dirent* entry = readdir(folder.get());
    if (entry == nullptr) break;
    number = open_if_same(std::string("/proc/self/fd/") + entry->d_name, file, flags);
  }
  return number;
}

Bytes move_once(int number, Direction direction, Bytes offset, std::byte* data, Bytes size) {
  const Timed timed(Phase::file);
  return uninterrupted([&] {
    return direction == Direction::write ? pwrite(number, data, size, offset)
                                         : pread(number, data, size, offset);
  });
}

const char* verb(Direction direction) { return direction == Direction::write ? "write" : "read"; }

}  // namespace

std::unique_ptr<Descriptor> Descriptor::open(const FileIdentity& file, FileSystem system,
                                             bool writable, int lent) {
  if (file.path.empty()) return nullptr;
  auto made = std::make_unique<Descriptor>(file, system, writable ? O_RDWR : O_RDONLY);
  made->borrowed_ = can_borrow(lent, file);
  made->number_ = made->borrowed_ ? lent : open_again(file, made->flags_);
  return made->number_ >= 0 ? std::move(made) : nullptr;
}

bool Descriptor::outlive_mpi() {
  const std::lock_guard lock(opening_);
  const int copy = borrowed_ ? fcntl(number_, F_DUPFD_CLOEXEC, 0) : number_.load();
  if (copy < 0) return false;
  number_ = copy;
  borrowed_ = false;
  return true;
}

// Returns the first error. Linux has released a descriptor even if closing it is interrupted.
int Descriptor::release() {
  attachment_.reset();
  int error = 0;
  const int buffered = number_.exchange(-1);
  for (const int number :
       {std::exchange(direct_number_, -1).value_or(-1), borrowed_ ? -1 : buffered}) {
    if (number >= 0 && ::close(number) != 0 && errno != EINTR && error == 0) error = errno;
  }
  return error;
}

void Descriptor::close() {
  const Timed timed(Phase::file);
  if (const int error = release()) fail("close", error);
}

void Descriptor::check_as_if_closing() const {
  const Timed timed(Phase::file);
  const int copy = fcntl(number_, F_DUPFD_CLOEXEC, 0);
  if (copy < 0 || (::close(copy) != 0 && errno != EINTR)) fail("close", errno);
}

// O_DIRECT belongs to the open file description, which dup would share.
int Descriptor::direct_number() {
  const std::lock_guard lock(opening_);
  if (!direct_number_) direct_number_ = open_again(file_, flags_ | O_DIRECT);
  return *direct_number_;
}

Descriptor::Attachment& Descriptor::attachment(std::unique_ptr<Attachment> (*make)(Descriptor&)) {
  const std::lock_guard lock(attaching_);
  if (!attachment_) attachment_ = make(*this);
  return *attachment_;
}

// An MPI's error strings are short, and the cause must not fall off the end.
void Descriptor::fail(const char* action, int number) const {
  constexpr std::size_t kLongestName = 100;
  const std::string& whole = file_.name;
  const bool cut = whole.size() > kLongestName;
  const std::string name = cut ? "..." + whole.substr(whole.size() - kLongestName) : whole;
  throw system_error(std::string("cannot ") + action + " " + name, number);
}

Bytes Descriptor::transfer(Direction direction, Bytes offset, std::byte* data, Bytes size) {
  if (direction == Direction::read || !first_block_.guards(offset))
    return transfer_unguarded(direction, offset, data, size);
  const Bytes first = std::min(size, FirstBlock::kSize - offset);
  first_block_.write({offset, offset + first}, data,
                     [&] { transfer_unguarded(direction, offset, data, first); });
  return first + transfer_unguarded(direction, offset + first, data + first, size - first);
}

Bytes Descriptor::transfer_unguarded(Direction direction, Bytes offset, std::byte* data,
                                     Bytes size) {
  const bool writing = direction == Direction::write;
  Bytes done = 0;
  while (done < size) {
    const Bytes moved = move_once(number_, direction, offset + done, data + done, size - done);
    if (writing) mark_written();
    if (moved < 0) fail(verb(direction), errno);
    if (moved == 0 && writing) fail("write", ENOSPC);
    if (moved == 0) break;
    done += moved;
  }
  return done;
}

std::optional<Bytes> Descriptor::transfer_direct(Direction direction, Bytes offset, std::byte* data,
                                                 Bytes size) {
  const Bytes moved = move_once(direct_number(), direction, offset, data, size);
  if (direction == Direction::write) mark_written();
  if (moved >= 0) return moved;
  // The disk has larger blocks than a page, or the kernel cannot map the driver's pinned memory.
  if (errno == EINVAL || errno == EFAULT || errno == EOPNOTSUPP) return std::nullopt;
  fail(verb(direction), errno);
}

Bytes Descriptor::size() const {
  struct stat info {};
  if (fstat(number_, &info) != 0) fail("get the size of", errno);
  return info.st_size;
}

void Descriptor::resize(Bytes size) const {
  if (uninterrupted([&] { return ftruncate(number_, size); }) != 0) fail("resize", errno);
}

bool Descriptor::learn_that_it_reaches(Bytes end) const {
  std::byte last{};
  return system_ == FileSystem::lustre && end > 0 &&
         move_once(number_, Direction::read, end - 1, &last, 1) == 1;
}

void Descriptor::drop_cached(Range range) const {
  struct statx ignored {};
  statx(number_, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE | STATX_MTIME, &ignored);
  // Linux keeps a page that the range only reaches into.
  const Bytes page = sysconf(_SC_PAGESIZE);
  const Bytes begin = round_down(range.begin, page);
  const Bytes length = range.end == kNoLimit ? 0 : round_up(range.end, page) - begin;
  posix_fadvise(number_, begin, length, POSIX_FADV_DONTNEED);
}

void Descriptor::sync() {
  const Timed timed(Phase::file);
  const std::lock_guard lock(syncing_);  // Another thread's fsync may be the one to wait for.
  if (!written_.exchange(false) || uninterrupted([&] { return fsync(number_); }) == 0) return;
  written_ = true;
  fail("sync", errno);
}

Descriptor::Turn::Turn(const Descriptor& file) : number_(file.number_) {
  const bool locked = uninterrupted([&] { return flock(number_, LOCK_EX); }) == 0;
  const bool has_none =
      errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP || errno == EINVAL;
  if (!locked && !has_none) file.fail("lock", errno);
}

Descriptor::Turn::~Turn() { flock(number_, LOCK_UN); }

}  // namespace gpuio
