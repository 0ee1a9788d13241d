// What kind of storage a file is on.
#pragma once

#include <sys/types.h>
#include <sys/vfs.h>

#include <array>
#include <optional>
#include <string>

#include "support/bytes.hpp"

namespace gpuio {

// Where ranks see different kinds, the later one counts.
enum class FileSystem {
  local,   // Plain POSIX behind one page cache.
  lustre,  // These two keep their clients' caches coherent.
  gpfs,
  other,  // NFS, FUSE, BeeGFS, DAOS: only the MPI knows how to keep them coherent.
};

FileSystem file_system_of(const struct statfs& info);

struct Stripes {
  Bytes size = 0;   // Zero if unknown.
  Bytes count = 0;  // The targets that they are dealt to in turn. Zero if they are only blocks.
};

// The file that the MPI has just opened, recorded before a rename or a chdir can hide it.
struct FileIdentity {
  // `name` may have ROMIO's prefixes. This asks the file system nothing.
  explicit FileIdentity(std::string name);

  // Finds the device and the inode, or empties the path if it is not a regular file's.
  void look_up();

  std::string name;
  std::string path;  // Empty if the MPI may not reach the file through POSIX.
  std::optional<dev_t> device;
  ino_t inode = 0;
};

// Plain numbers, so that ranks can send them to each other.
struct Volume {
  static FileSystem system_of(const FileIdentity& file);
  static Volume of(const FileIdentity& file);

  bool parallel() const { return system == FileSystem::lustre || system == FileSystem::gpfs; }

  // Over several components, a size that is whole stripes of each and the count of the last.
  Stripes stripes_in(Range range) const;

  // A progressive layout gives later parts of a file other stripes.
  struct Component {
    Bytes end = 0;
    Stripes stripes;
  };
  FileSystem system = FileSystem::other;
  std::array<Component, 6> components{};
};

}  // namespace gpuio
