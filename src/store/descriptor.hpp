#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "store/volume.hpp"

namespace gpuio {

// Whether this is how a file system says that it has no locks.
bool means_no_locks(int error);

// A descriptor of our own. Offsets are absolute. Any thread may use it, and it makes no MPI call.
class Descriptor {
 public:
  // Null if the file cannot be reached.
  static std::unique_ptr<Descriptor> open(const FileIdentity& file, FileSystem system,
                                          bool writable);

  Descriptor(FileIdentity file, FileSystem system, int flags)
      : file_(std::move(file)), system_(system), flags_(flags) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { release(); }

  int number() const { return number_; }
  FileSystem file_system() const { return system_; }

  // Returns the bytes moved: all of them, except for a read that meets the end of the file.
  Bytes transfer(Direction direction, Bytes offset, std::byte* data, Bytes size);
  Bytes size() const;

  // False on a file system that is mounted without them. It is asked once.
  bool has_locks();

  // ROMIO skips its fsync unless it has written something itself.
  void sync();

  // Lustre and NFS report a lost write once, to the first descriptor of the file that is closed.
  void close();

  // The same file with O_DIRECT, opened on first use and closed with this one. Negative if the
  // file system refuses.
  int direct_number();
  void mark_written() { written_ = true; }

  // One request for whole pages. Returns the bytes moved, which may be few, or nothing if the
  // kernel will not move these directly.
  std::optional<Bytes> transfer_direct(Direction direction, Bytes offset, std::byte* data,
                                       Bytes size);

  // What a library keeps for this file. It is destroyed before the descriptors are closed.
  class Attachment {
   public:
    virtual ~Attachment() = default;
  };
  // There is one, which the first caller makes.
  Attachment& attachment(std::unique_ptr<Attachment> (*make)(Descriptor&));

  [[noreturn]] void fail(const char* action, int number) const;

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
  friend class RangeLock;
  int release();

  FileIdentity file_;
  FileSystem system_;
  int flags_;
  int number_ = -1;
  std::atomic<bool> written_{false};
  std::mutex opening_;
  std::optional<int> direct_number_;
  std::optional<bool> has_locks_;
  std::mutex attaching_;
  std::unique_ptr<Attachment> attachment_;

  // RangeLock's.
  std::mutex locking_;
  std::vector<Range> locked_;
  Range applications_lock_;
};

}  // namespace gpuio
