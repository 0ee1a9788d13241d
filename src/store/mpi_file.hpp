#pragma once

#include <atomic>

#include "layout/contents.hpp"
#include "store/file_ops.h"
#include "support/bytes.hpp"

namespace gpuio {

// A frontend's file, with errors as exceptions.
class MpiFile {
 public:
  MpiFile(const gpuio_file_ops& ops, void* handle) : ops_(ops), handle_(handle) {}
  MpiFile(const MpiFile& other) : MpiFile(other.ops_, other.handle_) {}
  MpiFile& operator=(const MpiFile&) = delete;
  ~MpiFile() = default;

  MPI_File application_handle() const { return ops_.application_handle(handle_); }

  int descriptor() const { return ops_.descriptor(handle_); }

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
  int aggregate_writes(bool always) const { return ops_.aggregate_writes(handle_, always ? 1 : 0); }
  void report(int error) const { ops_.report(handle_, error); }

  // Whether the frontend is inside the MPI, and has this in place of seek_shared.
  bool inside_mpi() const { return ops_.claim_shared != nullptr; }
  Bytes claim_shared(Bytes etypes) const;

  // The blocking call that `how` describes, on `size` bytes at `data`. Returns the MPI's count, and
  // throws if that is short for a write, or for a read that is to be `whole`.
  Bytes transfer(gpuio_access how, std::byte* data, Bytes size, bool whole = false) const;

  void check(int code) const;

  // Whether the MPI has ever been given a write, which may be in the cache or still under way.
  bool writes_unseen() const { return writes_unseen_; }
  void note_write() const { writes_unseen_.store(true, std::memory_order_relaxed); }

 private:
  const gpuio_file_ops& ops_;
  void* handle_;
  mutable std::atomic<bool> writes_unseen_{false};
};

inline Direction direction_of(const gpuio_access& access) {
  return access.direction == GPUIO_WRITE ? Direction::write : Direction::read;
}

// A blocking call of a kind that the core makes.
gpuio_access access_for(Direction direction, gpuio_position position, bool collective,
                        Bytes offset = 0);

}  // namespace gpuio
