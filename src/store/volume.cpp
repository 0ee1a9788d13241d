#include "store/volume.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <vector>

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

// Reads the attribute lustre.lov: a lov_user_md, or a lov_comp_md_v1 that holds several.
class LustreLayout {
 public:
  explicit LustreLayout(const std::string& path) : bytes_(kLargestAttribute) {
    const ssize_t size = getxattr(path.c_str(), "lustre.lov", bytes_.data(), bytes_.size());
    bytes_.resize(std::max<ssize_t>(size, 0));
  }

  void describe(Volume& volume) const {
    constexpr std::uint32_t kComposite = 0x0bd60bd0;
    constexpr std::size_t kFirstEntry = 32;
    constexpr std::size_t kEntrySize = 48;
    if (field<std::uint32_t>(0) != kComposite) {
      volume.components[0] = {kNoLimit, plain_at(0)};
      return;
    }
    std::size_t used = 0;
    for (std::size_t i = 0; i < field<std::uint16_t>(14); ++i) {
      const std::size_t entry = kFirstEntry + i * kEntrySize;
      const auto end =
          static_cast<Bytes>(std::min<std::uint64_t>(field<std::uint64_t>(entry + 16), kNoLimit));
      const Stripes stripes = plain_at(field<std::uint32_t>(entry + 24));
      volume.components.at(std::min(used++, volume.components.size() - 1)) = {end, stripes};
      if (end == kNoLimit) break;  // What follows is a mirror.
    }
  }

 private:
  static constexpr std::size_t kLargestAttribute = 65535;

  template <class Number>
  Number field(std::size_t at) const {
    Number value = 0;
    if (at + sizeof value <= bytes_.size()) std::memcpy(&value, &bytes_[at], sizeof value);
    return value;
  }

  Stripes plain_at(std::size_t at) const {
    constexpr std::uint32_t kVersion1 = 0x0bd10bd0;
    constexpr std::uint32_t kVersion3 = 0x0bd30bd0;
    constexpr Bytes kMostTargets = 2000;  // Higher counts mean "all", whose number is not given.
    const auto magic = field<std::uint32_t>(at);
    if (magic != kVersion1 && magic != kVersion3) return {};
    const Bytes count = field<std::uint16_t>(at + 28);
    return {field<std::uint32_t>(at + 24), count <= kMostTargets ? count : 0};
  }

  std::vector<char> bytes_;
};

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

FileSystem Volume::system_of(const FileIdentity& file) {
  struct statfs info {};
  if (statfs(file.path.c_str(), &info) != 0) return FileSystem::mpi_only;
  return file.named_nfs ? FileSystem::nfs : file_system_of(info);
}

Volume Volume::of(const FileIdentity& file) {
  Volume volume;
  volume.system = system_of(file);
  if (volume.system == FileSystem::lustre) LustreLayout(file.path).describe(volume);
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
