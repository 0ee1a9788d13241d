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

bool is(const FileIdentity& file, const struct stat& info) {
  return info.st_dev == file.device.value_or(info.st_dev) && info.st_ino == file.inode;
}

int open_if_same(const std::string& path, const FileIdentity& file, int flags) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0 || !is(file, info)) return -1;
  const int number = uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC); });
  if (number < 0 || (fstat(number, &info) == 0 && is(file, info))) return number;
  ::close(number);
  return -1;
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
                                             bool writable) {
  if (file.path.empty()) return nullptr;
  auto made = std::make_unique<Descriptor>(file, system, writable ? O_RDWR : O_RDONLY);
  made->number_ = open_again(file, made->flags_);
  return made->number_ >= 0 ? std::move(made) : nullptr;
}

// Returns the first error. Linux has released a descriptor even if closing it is interrupted.
int Descriptor::release() {
  attachment_.reset();
  int error = 0;
  for (const int number : {std::exchange(direct_number_, -1).value_or(-1), number_}) {
    if (number >= 0 && ::close(number) != 0 && errno != EINTR && error == 0) error = errno;
  }
  number_ = -1;
  return error;
}

void Descriptor::close() {
  const Timed timed(Phase::file);
  if (const int error = release()) fail("close", error);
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

bool means_no_locks(int error) {
  return error == ENOSYS || error == ENOLCK || error == EOPNOTSUPP || error == EINVAL;
}

bool Descriptor::has_locks() {
  const std::lock_guard lock(opening_);
  struct flock probe {};
  probe.l_type = F_WRLCK;
  probe.l_len = 1;
  if (!has_locks_) has_locks_ = fcntl(number_, F_GETLK, &probe) == 0 || !means_no_locks(errno);
  return *has_locks_;
}

void Descriptor::sync() {
  const Timed timed(Phase::file);
  if (!written_.exchange(false) || uninterrupted([&] { return fsync(number_); }) == 0) return;
  written_ = true;
  fail("sync", errno);
}

Descriptor::Turn::Turn(const Descriptor& file) : number_(file.number_) {
  const bool locked = uninterrupted([&] { return flock(number_, LOCK_EX); }) == 0;
  if (!locked && !means_no_locks(errno)) file.fail("lock", errno);
}

Descriptor::Turn::~Turn() { flock(number_, LOCK_UN); }

}  // namespace gpuio
