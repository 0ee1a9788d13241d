#pragma once

#include "api/staging.h"
#include "file/file.hpp"
#include "memory/buffer.hpp"

namespace gpuio {

// Where the staged calls on a library's file find their settings, statistics and peers: in the MPI
// file under it, if there is one. See api/staging.h.
class LibraryFile {
 public:
  static LibraryFile& of_process();
  explicit LibraryFile(MPI_File under);
  LibraryFile(MPI_Comm comm, MPI_File under, const char* name, MPI_Info info);  // Collective.
  void close();  // Collective after that constructor.

  File* file() const;  // Null if there is none.
  Team* team();        // Null for a file that one process has opened alone.
  Statistics* statistics();
  Settings settings() const;
  // Waits for the stream that is tied. Returns what the copies must still wait for themselves.
  Sync follow_order(const Buffer& buffer) const;
  Bytes window_size(gpuio_round kind);

  // See gpuio_core_vote. A failure on any rank is thrown on all.
  void agree(Bytes* values, const std::optional<Failure>& failure);

  // `visit` gets each window in turn, until it returns false.
  using Visit = FunctionRef<bool(std::byte*)>;
  void stage(const Buffer& buffer, const gpuio_windows& windows, Visit visit);

 private:
  LibraryFile();

  MPI_File under_ = MPI_FILE_NULL;
  // These stand in for that file's.
  std::optional<Team> team_;
  Settings settings_;
  std::string name_;
  bool parallel_ = false;  // Whether its file system is.
  std::unique_ptr<Statistics> statistics_;
};

}  // namespace gpuio
