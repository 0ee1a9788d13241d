// The system calls that move bytes, describe files and lock them.
// The fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>

#include "fakes/preload/interpose.h"
#include "fakes/preload/striped_fs/mount.h"

namespace striped_fs {
namespace {

constexpr int64_t kAtPointer = -1;

struct stat facts_of(int descriptor) {
  struct stat facts {};
  syscall(SYS_fstat, descriptor, &facts);
  return facts;
}

// To an open file description, its own process's locks are another owner's.
bool is_locked_by_this_process(int descriptor, const Request& request) {
  const auto holds = [&](int64_t offset) {
    struct flock lock {
      F_RDLCK, SEEK_SET, offset, 1, 0
    };
    return syscall(SYS_fcntl, descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK &&
           lock.l_pid == getpid();
  };
  return holds(request.offset) && holds(request.offset + request.bytes - 1);
}

bool is_in_pages(uint64_t number) { return number % 4096 == 0; }

bool is_aligned(const void* data, size_t bytes) {
  return is_in_pages(reinterpret_cast<uintptr_t>(data) | bytes);
}

bool is_aligned(const iovec* pieces, int count) {
  return std::all_of(pieces, pieces + count,
                     [](const iovec& piece) { return is_aligned(piece.iov_base, piece.iov_len); });
}

template <class Transfer>
ssize_t serve(int descriptor, Request request, bool aligned, const Transfer& transfer) {
  Mount* mount = mount_of(descriptor);
  if (mount == nullptr) return transfer();
  const StripedFs& model = mount->model;
  if (request.offset == kAtPointer) request.offset = lseek(descriptor, 0, SEEK_CUR);
  if (request.offset < 0 || request.bytes < 0 || request.bytes > INT64_MAX / 2 - request.offset)
    return transfer();
  const int flags = mount->shown_flags(static_cast<int>(syscall(SYS_fcntl, descriptor, F_GETFL)));
  request.direct = (flags & O_DIRECT) != 0;
  if (request.direct && model.kind != StripedFs::kNfs && model.kind != StripedFs::kLocal &&
      !(aligned && is_in_pages(request.offset)))
    return refuse(EINVAL);
  // gpuio's look at a file's first bytes, in the open, would be in the way of every count and trap.
  if (!request.writes && request.offset == 0 && request.bytes == 64) return transfer();
  if (request.writes && model.fails_first_close) mount->written = facts_of(descriptor).st_ino;
  if (request.writes && model.kind == StripedFs::kNfs && request.bytes > 0 && !request.direct &&
      !is_locked_by_this_process(descriptor, request)) {
    mount->servers.count(Servers::kUnlockedWrite);
  }
  const FileId id(descriptor);
  const ssize_t moved = mount->client.serve(id, request, std::cref(transfer));
  if (moved > 0 && request.writes && (flags & O_DSYNC) != 0) mount->client.sync(id);
  return moved;
}

template <class File, class Facts>
int describe_file_system(File file, Facts* facts, int result) {
  const Mount* mount = mount_of(file);
  if (mount == nullptr || result != 0 || mount->model.kind == StripedFs::kLocal) return result;
  const StripedFs::Kind kind = mount->model.kind;
  facts->f_type = kind == StripedFs::kGpfs   ? 0x47504653
                  : kind == StripedFs::kFuse ? 0x65735546
                  : kind == StripedFs::kNfs  ? 0x6969
                  : kind == StripedFs::kCeph ? 0x00C36400
                                             : 0x0BD00BD0;
  if (kind == StripedFs::kGpfs) facts->f_bsize = mount->model.stripe_bytes;
  return result;
}

template <class File, class Size>
void describe_regular_file(File file, bool with_size, Size& block_size) {
  Mount* mount = mount_of(file);
  if (mount == nullptr) return;
  if (with_size) mount->client.ask_for_size(FileId(file));
  if (mount->model.kind == StripedFs::kGpfs) block_size = mount->model.stripe_bytes;
  // Lustre's says nothing of the file's stripes.
  if (mount->model.is_lustre()) block_size = 4 << 20;
}

template <class File, class Facts>
int describe_file(File file, Facts* facts, int result) {
  if (result == 0 && S_ISREG(facts->st_mode)) describe_regular_file(file, true, facts->st_blksize);
  return result;
}

template <class Facts>
int describe_file_at(int folder, const char* name, Facts* facts, int result) {
  if (result != 0 || !is_mounted()) return result;
  return describe_file(path_at(folder, name).c_str(), facts, result);
}

int64_t seek(int descriptor, int from, int64_t result) {
  Mount* mount = from == SEEK_END && result >= 0 ? mount_of(descriptor) : nullptr;
  if (mount != nullptr) mount->client.ask_for_size(FileId(descriptor));
  return result;
}

int sync(int descriptor, int result) {
  Mount* mount = result == 0 ? mount_of(descriptor) : nullptr;
  if (mount != nullptr) mount->client.sync(FileId(descriptor));
  return result;
}

// Each node locks a range of its own, far beyond any data.
struct flock on_node(struct flock lock, int64_t node) {
  constexpr int64_t kRange = int64_t{1} << 56;
  if (lock.l_len == 0) lock.l_len = kRange - lock.l_start;
  lock.l_start += node * kRange;
  return lock;
}

int control(int (*next)(int, int, ...), int descriptor, int command, void* argument) {
  if (const Mount* mount =
          command == F_GETFL || command == F_SETFL ? mount_of(descriptor) : nullptr) {
    const auto flags = static_cast<int>(reinterpret_cast<intptr_t>(argument));
    return command == F_GETFL ? mount->shown_flags(next(descriptor, command))
                              : next(descriptor, command, mount->real_flags(flags));
  }
  const bool sets = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
                    command == F_OFD_SETLKW;
  const bool asks = command == F_GETLK || command == F_OFD_GETLK;
  Mount* mount = sets || asks ? mount_of(descriptor) : nullptr;
  if (mount == nullptr) return next(descriptor, command, argument);
  auto& lock = *static_cast<struct flock*>(argument);
  if (sets && lock.l_type != F_UNLCK) mount->servers.count(Servers::kLock);
  if (mount->model.locks == StripedFs::kRefused) return refuse(ENOSYS);
  if (mount->model.locks == StripedFs::kGlobal) return next(descriptor, command, argument);
  struct flock local = on_node(lock, mount->model.node);
  const int result = next(descriptor, command, &local);
  if (asks) lock.l_type = local.l_type;
  return result;
}

bool refuses_locks(int descriptor) {
  const Mount* mount = mount_of(descriptor);
  return mount != nullptr && mount->model.locks == StripedFs::kRefused;
}

}  // namespace
}  // namespace striped_fs

using striped_fs::mount_of;

#define STRIPED_FS_TRANSFER(name, writes, offset, parameters, ...)                             \
  ssize_t name parameters {                                                                    \
    static const auto next = reinterpret_cast<ssize_t(*) parameters>(dlsym(RTLD_NEXT, #name)); \
    return striped_fs::serve(descriptor, {writes, offset, bytes_in(data, size)},               \
                             striped_fs::is_aligned(data, size),                               \
                             [&] { return next(descriptor, __VA_ARGS__); });                   \
  }

#define STRIPED_FS_DESCRIPTION(name, describe, File, Facts)                      \
  int name(File file, struct Facts* facts) {                                     \
    static const auto next =                                                     \
        reinterpret_cast<int (*)(File, struct Facts*)>(dlsym(RTLD_NEXT, #name)); \
    return striped_fs::describe(file, facts, next(file, facts));                 \
  }

#define STRIPED_FS_CONTROL(name)                                     \
  int name(int descriptor, int command, ...) {                       \
    PRELOAD_NEXT(name);                                              \
    va_list rest;                                                    \
    va_start(rest, command);                                         \
    void* argument = va_arg(rest, void*);                            \
    va_end(rest);                                                    \
    return striped_fs::control(next, descriptor, command, argument); \
  }

extern "C" {

PRELOAD_EVERY_TRANSFER(STRIPED_FS_TRANSFER, striped_fs::kAtPointer)

STRIPED_FS_DESCRIPTION(statfs, describe_file_system, const char*, statfs)
STRIPED_FS_DESCRIPTION(statfs64, describe_file_system, const char*, statfs64)
STRIPED_FS_DESCRIPTION(fstatfs, describe_file_system, int, statfs)
STRIPED_FS_DESCRIPTION(fstatfs64, describe_file_system, int, statfs64)
STRIPED_FS_DESCRIPTION(stat, describe_file, const char*, stat)
STRIPED_FS_DESCRIPTION(stat64, describe_file, const char*, stat64)
STRIPED_FS_DESCRIPTION(lstat, describe_file, const char*, stat)
STRIPED_FS_DESCRIPTION(lstat64, describe_file, const char*, stat64)
STRIPED_FS_DESCRIPTION(fstat, describe_file, int, stat)
STRIPED_FS_DESCRIPTION(fstat64, describe_file, int, stat64)

STRIPED_FS_CONTROL(fcntl)
STRIPED_FS_CONTROL(fcntl64)

int flock(int descriptor, int operation) {
  PRELOAD_NEXT(flock);
  return striped_fs::refuses_locks(descriptor) ? striped_fs::refuse(ENOSYS)
                                               : next(descriptor, operation);
}

int fstatat(int folder, const char* name, struct stat* facts, int flags) {
  PRELOAD_NEXT(fstatat);
  return striped_fs::describe_file_at(folder, name, facts, next(folder, name, facts, flags));
}

int fstatat64(int folder, const char* name, struct stat64* facts, int flags) {
  PRELOAD_NEXT(fstatat64);
  return striped_fs::describe_file_at(folder, name, facts, next(folder, name, facts, flags));
}

// The targets hold a file's size, its blocks and the time of its last change.
int statx(int folder, const char* name, int flags, unsigned wanted, struct statx* facts) {
  PRELOAD_NEXT(statx);
  const int result = next(folder, name, flags, wanted, facts);
  if (result == 0 && S_ISREG(facts->stx_mode) && striped_fs::is_mounted()) {
    striped_fs::describe_regular_file(striped_fs::path_at(folder, name).c_str(),
                                      (wanted & (STATX_SIZE | STATX_BLOCKS | STATX_MTIME)) != 0,
                                      facts->stx_blksize);
  }
  return result;
}

off_t lseek(int descriptor, off_t offset, int from) {
  PRELOAD_NEXT(lseek);
  return striped_fs::seek(descriptor, from, next(descriptor, offset, from));
}

off64_t lseek64(int descriptor, off64_t offset, int from) {
  PRELOAD_NEXT(lseek64);
  return striped_fs::seek(descriptor, from, next(descriptor, offset, from));
}

int fsync(int descriptor) {
  PRELOAD_NEXT(fsync);
  return striped_fs::sync(descriptor, next(descriptor));
}

int fdatasync(int descriptor) {
  PRELOAD_NEXT(fdatasync);
  return striped_fs::sync(descriptor, next(descriptor));
}

// NFS and FUSE write back their caches here. Lustre does not: it only reports a write that is
// already lost, once, to the first descriptor that is closed.
int close(int descriptor) {
  PRELOAD_NEXT(close);
  striped_fs::Mount* mount = mount_of(descriptor);
  if (mount != nullptr &&
      (mount->model.kind == StripedFs::kNfs || mount->model.kind == StripedFs::kFuse))
    striped_fs::sync(descriptor, 0);
  const bool fails = mount != nullptr && mount->model.fails_first_close &&
                     mount->written == striped_fs::facts_of(descriptor).st_ino &&
                     !mount->close_has_failed.exchange(true);
  const int result = next(descriptor);
  return fails ? striped_fs::refuse(EIO) : result;
}
}
