#pragma once

#include "layout/contents.hpp"
#include "store/file_ops.h"
#include "store/storage.hpp"

namespace gpuio {

// A door's file, with errors as exceptions.
class MpiFile {
 public:
  MpiFile(const gpuio_file_ops& ops, void* handle) : ops_(ops), handle_(handle) {}

  MPI_File application_handle() const { return ops_.application_handle(handle_); }

  struct ViewTypes {
    MPI_Offset displacement = 0;
    OwnedType etype;
    OwnedType filetype;
    bool external32 = false;
  };
  ViewTypes view() const;
  MPI_Info info() const;

  Bytes get(gpuio_quantity quantity) const;
  Bytes byte_offset(Bytes offset) const;
  void seek(Bytes offset) const { check(ops_.seek(handle_, offset)); }
  void seek_shared(Bytes offset) const { check(ops_.seek_shared(handle_, offset)); }
  void report(int error) const { ops_.report(handle_, error); }

  // Whether the door is inside the MPI, and has the two that follow in place of seek_shared.
  bool inside_mpi() const { return ops_.claim_shared != nullptr; }
  Bytes claim_shared(Bytes etypes) const;

  class Lock {
   public:
    Lock(const MpiFile& file, Direction direction, Range range);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() { file_.ops_.lock(file_.handle_, GPUIO_WRITE, range_.begin, range_.size(), 0); }

   private:
    const MpiFile& file_;
    Range range_;
  };

  // The call that `how` describes, on `size` bytes at `data`. Returns the MPI's count.
  Bytes transfer(gpuio_access how, std::byte* data, Bytes size,
                 MPI_Request* request = nullptr) const;

  // Starts a nonblocking call on the application's own host buffer.
  MPI_Request start(const gpuio_access& access) const;

  void check(int code) const;

 private:
  const gpuio_file_ops& ops_;
  void* handle_;
};

inline Direction direction_of(const gpuio_access& access) {
  return access.direction == GPUIO_WRITE ? Direction::write : Direction::read;
}

// A blocking call of a kind that the core makes.
gpuio_access access_for(Direction direction, gpuio_position position, bool collective,
                        Bytes offset = 0);

// Independent calls to the MPI, at explicit offsets or at the shared pointer.
class MpiStorage final : public Storage {
 public:
  MpiStorage(const MpiFile& file, Bytes etype_size, gpuio_position position = GPUIO_AT_OFFSET)
      : file_(file), etype_size_(etype_size), position_(position) {}

  Bytes transfer(Direction direction, Bytes offset, std::byte* data, Bytes size) override;

 private:
  const MpiFile& file_;
  Bytes etype_size_;
  gpuio_position position_;
};

}  // namespace gpuio
