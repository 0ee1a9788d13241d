#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "store/first_block.hpp"
#include "store/volume.hpp"

namespace gpuio {

// The file as POSIX has it. Offsets are absolute. Any thread may use it, and it makes no MPI call.
class Descriptor {
 public:
  // Borrows the MPI's descriptor `lent` if that is the file's, and otherwise opens one. Null if the
  // file cannot be reached.
  static std::unique_ptr<Descriptor> open(const FileIdentity& file, FileSystem system,
                                          bool writable, int lent);

  Descriptor(FileIdentity file, FileSystem system, int flags)
      : file_(std::move(file)), system_(system), flags_(flags) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { release(); }

  int number() const { return number_; }
  FileSystem file_system() const { return system_; }
  const FileIdentity& identity() const { return file_; }

  // Replaces a borrowed descriptor by one that outlives the MPI's close. Returns whether it could.
  bool outlive_mpi();

  // Returns the bytes moved: all of them, except for a read that meets the end of the file.
  Bytes transfer(Direction direction, Bytes offset, std::byte* data, Bytes size);
  Bytes size() const;
  void resize(Bytes size) const;
  // On Lustre, before direct reads up to `end`: returns whether the file reaches that far.
  // Otherwise each would ask every target for the size, which a client knows only from its locks.
  bool learn_that_it_reaches(Bytes end) const;

  FirstBlock& first_block() { return first_block_; }
  Bytes transfer_unguarded(Direction direction, Bytes offset, std::byte* data, Bytes size);

  // ROMIO skips its fsync unless it has written something itself.
  void sync();

  // Has a client whose cache is not coherent forget the file's size, and these bytes.
  void drop_cached(Range range) const;

  // Lustre and NFS report a lost write once, to the first descriptor of the file that is closed.
  void close();
  // Closes a copy, to hear of that and go on.
  void check_as_if_closing() const;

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
  int release();

  FileIdentity file_;
  FileSystem system_;
  int flags_;
  std::atomic<int> number_{-1};
  std::atomic<bool> written_{false};
  FirstBlock first_block_;
  std::mutex syncing_;
  std::mutex opening_;
  bool borrowed_ = false;
  std::optional<int> direct_number_;
  std::mutex attaching_;
  std::unique_ptr<Attachment> attachment_;
};

}  // namespace gpuio
