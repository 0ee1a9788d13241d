// The system calls that make files and give or set their layouts.
// The fortified headers define some of these functions inline.
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <cstdarg>

#include "fakes/preload/interpose.h"
#include "fakes/preload/striped_fs/attribute.h"
#include "fakes/preload/striped_fs/mount.h"

namespace striped_fs {
namespace {

constexpr int kDelayCreate = O_NOCTTY | O_ASYNC;               // O_LOV_DELAY_CREATE
constexpr unsigned long kSetStripe = _IOW('f', 154, long);     // LL_IOC_LOV_SETSTRIPE
constexpr unsigned long kGetStripeOf = _IOWR('i', 21, void*);  // IOC_MDC_GETFILESTRIPE

// A file gets its layout from the first open for writing that does not ask to delay that.
template <class Open>
int open_file(int folder, const char* name, int flags, const Open& open) {
  const bool gives_layout =
      (flags & O_ACCMODE) != O_RDONLY && (flags & kDelayCreate) != kDelayCreate;
  const bool creates_bare = (flags & O_CREAT) != 0 && !gives_layout;
  if (!is_mounted() || (!gives_layout && !creates_bare && (flags & (O_DIRECT | O_NOATIME)) == 0))
    return open(flags);
  const std::string path = path_at(folder, name);
  Mount* mount = mount_of_new(path);
  if (mount == nullptr) return open(flags);
  const int real = mount->real_flags(flags);
  if (creates_bare && mount->model.is_lustre())
    return mount->files.create(path, [&] { return open(real); });
  const int descriptor = open(real);
  if (descriptor >= 0 && gives_layout) mount->files.give_default_layout(FileId(descriptor));
  return descriptor;
}

mode_t mode_in(va_list rest, int flags) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

int create(int folder, const char* name, const std::function<int()>& make) {
  if (!is_mounted()) return make();
  const std::string path = path_at(folder, name);
  Mount* mount = mount_of_new(path);
  return mount != nullptr && mount->model.is_lustre() ? mount->files.create(path, make) : make();
}

template <class File>
Mount* mount_with_layout(File file, const char* attribute) {
  return std::strcmp(attribute, "lustre.lov") == 0 ? mount_of(file) : nullptr;
}

bool shows_layouts(const Mount& mount) {
  return mount.model.is_lustre() && mount.model.kind != StripedFs::kLustreBare;
}

// A folder with no layout of its own gives the root's, and nothing in it tells the two apart.
ssize_t give_layout(Mount& mount, const FileId& id, void* value, size_t room) {
  if (!shows_layouts(mount)) return refuse(mount.model.is_lustre() ? ENODATA : ENOTSUP);
  Layout layout = mount.files.own_layout(id);
  if (layout.count == 0 && id.is_folder) layout = mount.files.root_layout();
  if (layout.count == 0) return refuse(ENODATA);
  const std::string attribute = attribute_of(layout, mount.model.targets);
  if (room != 0 && room < attribute.size()) return refuse(ERANGE);
  if (room != 0) attribute.copy(static_cast<char*>(value), room);
  return static_cast<ssize_t>(attribute.size());
}

// Returns 0 or an error.
int take_layout(Mount& mount, const FileId& id, const void* value, size_t size) {
  Layout wanted;
  if (size != 0) {
    const std::string_view attribute(static_cast<const char*>(value), size);
    if (const int error = parse_attribute(attribute, mount.model.targets, wanted)) return error;
  }
  const Component& first = wanted.components[0];
  const bool is_all_default = !wanted.composite && first.stripe_bytes == 0 &&
                              first.stripe_count == 0 && first.first_target < 0 &&
                              first.pool[0] == 0;
  if (id.is_folder && is_all_default) wanted.count = 0;
  return mount.files.set_layout(id, wanted) ? 0 : EEXIST;
}

// For the sake of programs that copy all attributes, this succeeds even where it changes nothing.
int set_attribute(Mount& mount, const FileId& id, const void* value, size_t size) {
  const int error = shows_layouts(mount) ? take_layout(mount, id, value, size) : ENOTSUP;
  return error == 0 || error == EEXIST ? 0 : refuse(error);
}

// Lustre writes the new layout's header back over the argument.
int set_stripe(Mount& mount, const FileId& id, void* argument) {
  const size_t size = attribute_length(argument);
  if (const int error = size == 0 ? EINVAL : take_layout(mount, id, argument, size))
    return refuse(error);
  if (!id.is_folder)
    attribute_of(mount.files.own_layout(id), mount.model.targets)
        .copy(static_cast<char*>(argument), size);
  return 0;
}

// The argument is a name in the folder, and is overwritten with that entry's own layout.
int get_stripe_of(Mount& mount, int folder, char* argument) {
  const Layout layout = mount.files.own_layout(FileId(path_at(folder, argument)));
  if (layout.count == 0) return refuse(ENODATA);
  const std::string attribute = attribute_of(layout, mount.model.targets);
  attribute.copy(argument, attribute.size());
  return 0;
}

}  // namespace
}  // namespace striped_fs

using striped_fs::FileId;

#define STRIPED_FS_OPEN(name, folder, parameters, ...)                                     \
  int name parameters {                                                                    \
    PRELOAD_NEXT(name);                                                                    \
    va_list rest;                                                                          \
    va_start(rest, flags);                                                                 \
    const mode_t mode = striped_fs::mode_in(rest, flags);                                  \
    va_end(rest);                                                                          \
    return striped_fs::open_file(folder, path, flags,                                      \
                                 [&](int real) { return next(__VA_ARGS__, real, mode); }); \
  }

#define STRIPED_FS_CREATION(name, folder, parameters, ...)                      \
  int name parameters {                                                         \
    PRELOAD_NEXT(name);                                                         \
    return striped_fs::create(folder, path, [&] { return next(__VA_ARGS__); }); \
  }

#define STRIPED_FS_ATTRIBUTES(prefix, File)                                                      \
  ssize_t prefix##getxattr(File file, const char* name, void* value, size_t room) {              \
    PRELOAD_NEXT(prefix##getxattr);                                                              \
    striped_fs::Mount* mount = striped_fs::mount_with_layout(file, name);                        \
    return mount ? striped_fs::give_layout(*mount, FileId(file), value, room)                    \
                 : next(file, name, value, room);                                                \
  }                                                                                              \
  int prefix##setxattr(File file, const char* name, const void* value, size_t size, int flags) { \
    PRELOAD_NEXT(prefix##setxattr);                                                              \
    striped_fs::Mount* mount = striped_fs::mount_with_layout(file, name);                        \
    return mount ? striped_fs::set_attribute(*mount, FileId(file), value, size)                  \
                 : next(file, name, value, size, flags);                                         \
  }

extern "C" {

STRIPED_FS_OPEN(open, AT_FDCWD, (const char* path, int flags, ...), path)
STRIPED_FS_OPEN(open64, AT_FDCWD, (const char* path, int flags, ...), path)
STRIPED_FS_OPEN(openat, folder, (int folder, const char* path, int flags, ...), folder, path)
STRIPED_FS_OPEN(openat64, folder, (int folder, const char* path, int flags, ...), folder, path)

// What a fortified program calls if its flags are not constant.
int __open_2(const char* path, int flags) { return openat(AT_FDCWD, path, flags); }
int __open64_2(const char* path, int flags) { return openat64(AT_FDCWD, path, flags); }
int __openat_2(int folder, const char* path, int flags) { return openat(folder, path, flags); }

STRIPED_FS_CREATION(mknod, AT_FDCWD, (const char* path, mode_t mode, dev_t device), path, mode,
                    device)
STRIPED_FS_CREATION(mknodat, folder, (int folder, const char* path, mode_t mode, dev_t device),
                    folder, path, mode, device)
STRIPED_FS_CREATION(mkdir, AT_FDCWD, (const char* path, mode_t mode), path, mode)
STRIPED_FS_CREATION(mkdirat, folder, (int folder, const char* path, mode_t mode), folder, path,
                    mode)

STRIPED_FS_ATTRIBUTES(, const char*)
STRIPED_FS_ATTRIBUTES(l, const char*)
STRIPED_FS_ATTRIBUTES(f, int)

int ioctl(int descriptor, unsigned long command, ...) {
  PRELOAD_NEXT(ioctl);
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  striped_fs::Mount* mount =
      command == striped_fs::kSetStripe || command == striped_fs::kGetStripeOf
          ? striped_fs::mount_of(descriptor)
          : nullptr;
  if (mount == nullptr || !striped_fs::shows_layouts(*mount))
    return next(descriptor, command, argument);
  if (command == striped_fs::kGetStripeOf)
    return striped_fs::get_stripe_of(*mount, descriptor, static_cast<char*>(argument));
  return striped_fs::set_stripe(*mount, FileId(descriptor), argument);
}
}
