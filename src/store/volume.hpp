// What kind of storage a file is on.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>
#include <string>

#include "support/bytes.hpp"

namespace gpuio {

// Where ranks see different kinds, the later one counts.
enum class FileSystem {
  local,   // Plain POSIX behind one page cache.
  lustre,  // These three keep their clients' caches coherent.
  gpfs,
  ceph,
  cached,    // FUSE, BeeGFS, WekaFS: a client may not see what another has written.
  nfs,       // The same, and an unlocked write is widened to the whole cached page.
  mpi_only,  // DAOS: only the MPI's own driver reaches the file.
};

constexpr bool is_striped(FileSystem system) {
  return system == FileSystem::lustre || system == FileSystem::gpfs;
}
constexpr bool is_remote(FileSystem system) {
  return system != FileSystem::local && system != FileSystem::mpi_only;
}
constexpr bool is_coherent(FileSystem system) { return system < FileSystem::cached; }

struct Stripes {
  Bytes size = 0;   // Zero if unknown.
  Bytes count = 0;  // The targets that they are dealt to in turn. Zero if they are only blocks.
};

// Whether the name starts with "gpu:", which turns gpuio on whatever the settings say.
bool names_gpuio(const char* name);

// The file that the MPI has just opened, recorded before a rename or a chdir can hide it.
struct FileIdentity {
  // `name` may have ROMIO's prefixes. This asks the file system nothing.
  explicit FileIdentity(std::string name);

  // Finds the device and the inode, or empties the path if it is not a regular file's.
  void look_up();
  // Whether it is the file at this path from the descriptor, or with no path the descriptor's own.
  bool is_at(int descriptor, const char* relative = "") const;

  std::string name;
  std::string path;  // Empty if the MPI may not reach the file through POSIX.
  bool named_nfs = false;
  std::optional<dev_t> device;
  ino_t inode = 0;
};

// Plain numbers, so that ranks can send them to each other.
struct Volume {
  static FileSystem system_of(const FileIdentity& file, bool of_folder = false);
  static Volume of(const FileIdentity& file);

  bool parallel() const { return is_remote(system); }
  bool is_incoherent() const { return parallel() && !is_coherent(system); }

  // Over several components, a size that is whole stripes of each and the count of the last.
  Stripes stripes_in(Range range) const;

  // A progressive layout gives later parts of a file other stripes.
  struct Component {
    Bytes end = 0;
    Stripes stripes;
  };
  FileSystem system = FileSystem::mpi_only;
  std::array<Component, 6> components{};
};

}  // namespace gpuio
