#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "support/bytes.hpp"

namespace gpuio {

enum class FileSystem {
  local,     // Plain POSIX behind a page cache.
  parallel,  // POSIX too, but the MPI has a driver tuned for it.
  other,     // NFS, FUSE, object stores: only the MPI knows how to keep them coherent.
};

// The file that the MPI has just opened, recorded before a rename or a chdir can hide it.
struct FileIdentity {
  // `name` may have ROMIO's prefixes.
  static FileIdentity of(const std::string& name);

  std::string name;
  std::string path;  // Empty if the name is not a regular file's.
  dev_t device = 0;
  ino_t inode = 0;
  bool foreign_driver = false;  // A prefix has asked for a driver that may not use POSIX.
};

// A descriptor of our own. Offsets are absolute. Any thread may use it, and it makes no MPI call.
class Descriptor {
 public:
  // Null if the file cannot be reached, or going round the MPI would not be safe.
  static std::unique_ptr<Descriptor> open(const FileIdentity& file, bool writable);

  Descriptor(int number, std::string name, FileSystem system)
      : number_(number), name_(std::move(name)), system_(system) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }
  FileSystem file_system() const { return system_; }

  // Returns the bytes moved: all of them, except for a read that meets the end of the file.
  Bytes transfer(Direction direction, Bytes offset, std::byte* data, Bytes size);
  Bytes size() const;

  // ROMIO skips its fsync unless it has written something itself.
  void sync();

  // The same file with O_DIRECT, opened on first use and closed with this one. Negative if the
  // file system refuses. Whoever writes through it calls `mark_written` afterwards.
  int direct_number();
  void mark_written() { written_ = true; }

  // What a library keeps for this file. It is destroyed before the descriptors are closed.
  class Attachment {
   public:
    virtual ~Attachment() = default;
  };
  // There is one, which the first caller makes.
  Attachment& attachment(std::unique_ptr<Attachment> (*make)(Descriptor&));

  [[noreturn]] void fail(const char* action, int number) const;

  // Excludes other processes, ROMIO's data sieving among them, from a range for one scope.
  class Lock {
   public:
    Lock(const Descriptor& file, Direction direction, Range range);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    std::lock_guard<std::mutex> threads_;  // They share the lock, and one would drop another's.
    int number_;
    Range range_;
  };

  // Takes turns with other processes that do the same, on a read-only file too.
  class Turn {
   public:
    explicit Turn(const Descriptor& file);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    int number_;
  };

 private:
  int number_;
  std::string name_;
  FileSystem system_;
  mutable std::mutex locking_;
  std::atomic<bool> written_{false};
  std::mutex opening_;
  std::optional<int> direct_number_;
  std::mutex attaching_;
  std::unique_ptr<Attachment> attachment_;
};

}  // namespace gpuio
