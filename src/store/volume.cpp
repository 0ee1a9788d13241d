#include "store/volume.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <numeric>

#include "store/lustre.hpp"
#include "support/parse.hpp"

namespace gpuio {
namespace {

enum class Driver { none, posix, nfs, foreign };

// What ROMIO makes of the part of a name before a colon. Any other word is part of the name.
Driver driver_named(const std::string& prefix) {
  const auto is_in = [word = fold(prefix)](std::initializer_list<const char*> names) {
    return std::find(names.begin(), names.end(), word) != names.end();
  };
  if (is_in({"ufs", "xfs", "lustre", "gpfs"})) return Driver::posix;
  if (is_in({"nfs"})) return Driver::nfs;
  if (is_in({"daos", "pvfs2", "panfs", "ime", "quobyte", "testfs"})) return Driver::foreign;
  return Driver::none;
}

FileSystem file_system_of(const struct statfs& info) {
  switch (static_cast<std::uint32_t>(info.f_type)) {
    case 0x0000ef53:  // ext2, ext3, ext4
    case 0x58465342:  // XFS
    case 0x9123683e:  // Btrfs
    case 0xf2f52010:  // F2FS
    case 0x2fc12fc1:  // ZFS
    case 0x01021994:  // tmpfs
    case 0x794c7630:  // overlayfs
      return FileSystem::local;
    case 0x0bd00bd0:
      return FileSystem::lustre;
    case 0x47504653:
      return FileSystem::gpfs;
    case 0x00c36400:
      return FileSystem::ceph;
    case 0x00006969:
      return FileSystem::nfs;
    default:
      return FileSystem::cached;
  }
}

}  // namespace

bool names_gpuio(const char* name) { return name != nullptr && strncasecmp(name, "gpu:", 4) == 0; }

FileIdentity::FileIdentity(std::string given) : name(std::move(given)), path(name) {
  if (names_gpuio(path.c_str())) path.erase(0, 4);
  const auto colon = path.find(':');
  Driver driver = colon == std::string::npos ? Driver::none : driver_named(path.substr(0, colon));
  if (driver != Driver::none) path.erase(0, colon + 1);
  if (const char* forced = std::getenv("ROMIO_FSTYPE_FORCE"); forced && driver == Driver::none)
    driver = driver_named(std::string(forced, std::strcspn(forced, ":")));
  named_nfs = driver == Driver::nfs;
  std::error_code no_folder;
  path = driver == Driver::foreign ? "" : std::filesystem::absolute(path, no_folder).string();
}

// Unlike stat, this asks no storage target for the size.
void FileIdentity::look_up() {
  struct statx info {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_TYPE | STATX_INO, &info) != 0 ||
      !S_ISREG(info.stx_mode)) {
    return path.clear();
  }
  device = makedev(info.stx_dev_major, info.stx_dev_minor);
  inode = info.stx_ino;
}

bool FileIdentity::is_at(int descriptor, const char* relative) const {
  struct statx info {};
  if (statx(descriptor, relative, AT_EMPTY_PATH, STATX_INO, &info) != 0) return false;
  const dev_t found = makedev(info.stx_dev_major, info.stx_dev_minor);
  return found == device.value_or(found) && info.stx_ino == inode;
}

FileSystem Volume::system_of(const FileIdentity& file, bool of_folder) {
  struct statfs info {};
  const std::filesystem::path path = file.path;
  if (statfs((of_folder ? path.parent_path() : path).c_str(), &info) != 0)
    return FileSystem::mpi_only;
  return file.named_nfs ? FileSystem::nfs : file_system_of(info);
}

Volume Volume::of(const FileIdentity& file) {
  Volume volume;
  volume.system = system_of(file);
  if (volume.system == FileSystem::lustre) lustre::describe(file.path, volume);
  struct stat info {};
  if (volume.system == FileSystem::gpfs && stat(file.path.c_str(), &info) == 0)
    volume.components[0] = {kNoLimit, {info.st_blksize, 0}};
  return volume;
}

Stripes Volume::stripes_in(Range range) const {
  Stripes all;
  for (const auto& [end, stripes] : components) {
    if (end <= range.begin || stripes.size == 0) continue;
    const Bytes common = all.size == 0 ? stripes.size : std::lcm(all.size, stripes.size);
    // Stripes that are no longer the last component's own are not dealt to its targets in turn.
    all = {std::min(common, 4 * kGiB), common == stripes.size ? stripes.count : 0};
    if (end >= range.end) break;
  }
  return all;
}

}  // namespace gpuio
