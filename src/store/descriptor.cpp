#include "store/descriptor.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>

#include "support/parse.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

FileSystem file_system_of(int number) {
  struct statfs info {};
  if (fstatfs(number, &info) != 0) return FileSystem::other;
  switch (static_cast<std::uint32_t>(info.f_type)) {
    case 0x0000ef53:  // ext2, ext3, ext4
    case 0x58465342:  // XFS
    case 0x9123683e:  // Btrfs
    case 0xf2f52010:  // F2FS
    case 0x2fc12fc1:  // ZFS
    case 0x01021994:  // tmpfs
    case 0x794c7630:  // overlayfs
      return FileSystem::local;
    case 0x0bd00bd0:  // Lustre
    case 0x47504653:  // GPFS
      return FileSystem::parallel;
    default:
      return FileSystem::other;
  }
}

bool is(const FileIdentity& file, const struct stat& info) {
  return info.st_dev == file.device && info.st_ino == file.inode;
}

int open_if_same(const std::string& path, const FileIdentity& file, int flags) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0 || !is(file, info)) return -1;
  const int number = uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC); });
  if (number < 0 || (fstat(number, &info) == 0 && is(file, info))) return number;
  close(number);
  return -1;
}

// The name leads elsewhere by now, but the MPI's own descriptor still leads to the file.
int open_through_proc(const FileIdentity& file, int flags) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
  int number = -1;
  while (folder && number < 0) {
    const dirent* entry = readdir(folder.get());
    if (entry == nullptr) break;
    number = open_if_same(std::string("/proc/self/fd/") + entry->d_name, file, flags);
  }
  return number;
}

int set_lock(int number, short type, Range range) {
  struct flock lock {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = range.begin;
  lock.l_len = range.size();
  return uninterrupted([&] { return fcntl(number, F_OFD_SETLKW, &lock); });
}

}  // namespace

FileIdentity FileIdentity::of(const std::string& name) {
  FileIdentity file;
  file.name = name;
  std::string path = name;
  for (auto colon = path.find(':'); colon != std::string::npos; colon = path.find(':')) {
    const std::string prefix = fold(path.substr(0, colon));
    if (prefix != "gpu" && prefix != "ufs" && prefix != "lustre" && prefix != "gpfs") {
      file.foreign_driver = prefix.find('/') == std::string::npos;
      break;
    }
    path.erase(0, colon + 1);
    if (prefix != "gpu") break;
  }
  struct stat info {};
  if (stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode)) {
    file.path = path;
    file.device = info.st_dev;
    file.inode = info.st_ino;
  }
  return file;
}

std::unique_ptr<Descriptor> Descriptor::open(const FileIdentity& file, bool writable) {
  if (file.path.empty() || file.foreign_driver) return nullptr;
  const int flags = writable ? O_RDWR : O_RDONLY;
  int number = open_if_same(file.path, file, flags);
  if (number < 0) number = open_through_proc(file, flags);
  if (number < 0) return nullptr;
  std::unique_ptr<Descriptor> descriptor;
  try {
    descriptor = std::make_unique<Descriptor>(number, file.name, file_system_of(number));
  } catch (const std::bad_alloc&) {
    close(number);
    throw;
  }
  return descriptor->file_system() == FileSystem::other ? nullptr : std::move(descriptor);
}

Descriptor::~Descriptor() {
  attachment_.reset();
  if (direct_number_.value_or(-1) >= 0) close(*direct_number_);
  close(number_);
}

// O_DIRECT belongs to the open file description, which dup would share.
int Descriptor::direct_number() {
  const std::lock_guard lock(opening_);
  if (!direct_number_) {
    struct stat info {};
    const int flags = fcntl(number_, F_GETFL);
    if (flags < 0 || fstat(number_, &info) != 0) fail("examine", errno);
    FileIdentity file;
    file.device = info.st_dev;
    file.inode = info.st_ino;
    direct_number_ = open_if_same("/proc/self/fd/" + std::to_string(number_), file,
                                  (flags & O_ACCMODE) | O_DIRECT);
  }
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
  const bool cut = name_.size() > kLongestName;
  const std::string name = cut ? "..." + name_.substr(name_.size() - kLongestName) : name_;
  throw system_error(std::string("cannot ") + action + " " + name, number);
}

Bytes Descriptor::transfer(Direction direction, Bytes offset, std::byte* data, Bytes size) {
  const Timed timed(Phase::file);
  const bool writing = direction == Direction::write;
  if (writing) written_ = true;
  Bytes done = 0;
  while (done < size) {
    const Bytes moved = uninterrupted([&] {
      return writing ? pwrite(number_, data + done, size - done, offset + done)
                     : pread(number_, data + done, size - done, offset + done);
    });
    if (moved < 0) fail(writing ? "write" : "read", errno);
    if (moved == 0 && writing) fail("write", ENOSPC);
    if (moved == 0) break;
    done += moved;
  }
  return done;
}

Bytes Descriptor::size() const {
  struct stat info {};
  if (fstat(number_, &info) != 0) fail("get the size of", errno);
  return info.st_size;
}

void Descriptor::sync() {
  const Timed timed(Phase::file);
  if (!written_.exchange(false) || uninterrupted([&] { return fsync(number_); }) == 0) return;
  written_ = true;
  fail("sync", errno);
}

Descriptor::Lock::Lock(const Descriptor& file, Direction direction, Range range)
    : threads_(file.locking_), number_(file.number_), range_(range) {
  if (set_lock(number_, direction == Direction::write ? F_WRLCK : F_RDLCK, range) != 0) {
    file.fail("lock", errno);
  }
}

Descriptor::Lock::~Lock() { set_lock(number_, F_UNLCK, range_); }

Descriptor::Turn::Turn(const Descriptor& file) : number_(file.number_) {
  if (uninterrupted([&] { return flock(number_, LOCK_EX); }) != 0) {
    file.fail("lock", errno);
  }
}

Descriptor::Turn::~Turn() { flock(number_, LOCK_UN); }

}  // namespace gpuio
