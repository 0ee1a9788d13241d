// The system calls through which a program meets the model.
// The fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "fakes/preload/interpose.h"
#include "fakes/preload/striped_fs/layout.h"
#include "fakes/preload/striped_fs/mount.h"

namespace striped_fs {
namespace {

constexpr int64_t kAtPointer = -1;

int refuse(int error) {
  errno = error;
  return -1;
}

struct stat facts_of(int descriptor) {
  struct stat facts {};
  fstatat(descriptor, "", &facts, AT_EMPTY_PATH);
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

template <class Transfer>
ssize_t serve(int descriptor, Request request, const Transfer& transfer) {
  Mount* mount = mount_of(descriptor);
  if (mount == nullptr) return transfer();
  if (request.offset == kAtPointer) request.offset = lseek(descriptor, 0, SEEK_CUR);
  if (request.offset < 0) return transfer();
  // gpuio's look at a file's first bytes, in the open, would be in the way of every count and trap.
  if (!request.writes && request.offset == 0 && request.bytes == 64) return transfer();
  if (request.writes && mount->model.fails_first_close)
    mount->written = facts_of(descriptor).st_ino;
  if (request.writes && mount->model.kind == StripedFs::kNfs && request.bytes > 0 &&
      !is_locked_by_this_process(descriptor, request)) {
    mount->servers.count_unlocked_write();
  }
  return mount->servers.serve(request, std::cref(transfer));
}

template <class Facts>
int describe_file_system(const Mount* mount, Facts* facts, int result) {
  if (mount == nullptr || result != 0 || mount->model.kind == StripedFs::kLocal) return result;
  const StripedFs::Kind kind = mount->model.kind;
  facts->f_type = kind == StripedFs::kGpfs   ? 0x47504653
                  : kind == StripedFs::kFuse ? 0x65735546
                  : kind == StripedFs::kNfs  ? 0x6969
                                             : 0x0BD00BD0;
  if (kind == StripedFs::kGpfs) facts->f_bsize = mount->model.stripe_bytes;
  return result;
}

template <class Facts>
int describe_file(const Mount* mount, Facts* facts, int result) {
  if (mount == nullptr || result != 0 || !S_ISREG(facts->st_mode)) return result;
  if (mount->model.kind == StripedFs::kGpfs) facts->st_blksize = mount->model.stripe_bytes;
  // Lustre's says nothing of the file's stripes.
  if (mount->model.kind <= StripedFs::kLustreBare) facts->st_blksize = 4 << 20;
  return result;
}

bool is_layout(const Mount* mount, const char* attribute) {
  return mount != nullptr && std::strcmp(attribute, "lustre.lov") == 0;
}

ssize_t give_layout(const Mount& mount, int64_t file_size, void* value, size_t room) {
  const std::string layout = lustre_layout(mount.model, file_size);
  if (layout.empty()) return refuse(mount.model.kind == StripedFs::kLustreBare ? ENODATA : ENOTSUP);
  if (room != 0 && room < layout.size()) return refuse(ERANGE);
  if (room != 0) layout.copy(static_cast<char*>(value), room);
  return static_cast<ssize_t>(layout.size());
}

// Each node locks a range of its own, far beyond any data.
struct flock on_node(struct flock lock, int64_t node) {
  constexpr int64_t kRange = int64_t{1} << 56;
  if (lock.l_len == 0) lock.l_len = kRange - lock.l_start;
  lock.l_start += node * kRange;
  return lock;
}

int control(int (*next)(int, int, ...), int descriptor, int command, void* argument) {
  const bool sets = command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
                    command == F_OFD_SETLKW;
  const bool asks = command == F_GETLK || command == F_OFD_GETLK;
  Mount* mount = sets || asks ? mount_of(descriptor) : nullptr;
  if (mount == nullptr) return next(descriptor, command, argument);
  auto& lock = *static_cast<struct flock*>(argument);
  if (sets && lock.l_type != F_UNLCK) mount->servers.count_lock();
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
                             [&] { return next(descriptor, __VA_ARGS__); });                   \
  }

#define STRIPED_FS_DESCRIPTION(name, describe, File, Facts)                      \
  int name(File file, struct Facts* facts) {                                     \
    static const auto next =                                                     \
        reinterpret_cast<int (*)(File, struct Facts*)>(dlsym(RTLD_NEXT, #name)); \
    return striped_fs::describe(mount_of(file), facts, next(file, facts));       \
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
STRIPED_FS_DESCRIPTION(fstat, describe_file, int, stat)
STRIPED_FS_DESCRIPTION(fstat64, describe_file, int, stat64)

STRIPED_FS_CONTROL(fcntl)
STRIPED_FS_CONTROL(fcntl64)

int flock(int descriptor, int operation) {
  PRELOAD_NEXT(flock);
  return striped_fs::refuses_locks(descriptor) ? striped_fs::refuse(ENOSYS)
                                               : next(descriptor, operation);
}

ssize_t fgetxattr(int descriptor, const char* name, void* value, size_t room) {
  PRELOAD_NEXT(fgetxattr);
  const striped_fs::Mount* mount = mount_of(descriptor);
  if (!striped_fs::is_layout(mount, name)) return next(descriptor, name, value, room);
  return striped_fs::give_layout(*mount, striped_fs::facts_of(descriptor).st_size, value, room);
}

ssize_t getxattr(const char* path, const char* name, void* value, size_t room) {
  PRELOAD_NEXT(getxattr);
  const striped_fs::Mount* mount = mount_of(path);
  if (!striped_fs::is_layout(mount, name)) return next(path, name, value, room);
  struct stat facts {};
  fstatat(AT_FDCWD, path, &facts, 0);
  return striped_fs::give_layout(*mount, facts.st_size, value, room);
}

// Lustre reports a lost write once, to the first descriptor that is closed.
int close(int descriptor) {
  PRELOAD_NEXT(close);
  striped_fs::Mount* mount = mount_of(descriptor);
  const bool fails = mount != nullptr && mount->model.fails_first_close &&
                     mount->written == striped_fs::facts_of(descriptor).st_ino &&
                     !mount->close_has_failed.exchange(true);
  const int result = next(descriptor);
  return fails ? striped_fs::refuse(EIO) : result;
}
}
