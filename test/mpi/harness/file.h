// A scratch file as POSIX sees it, and as MPI does.
#ifndef GPUIO_TEST_MPI_HARNESS_FILE_H_
#define GPUIO_TEST_MPI_HARNESS_FILE_H_

#include <mpi.h>

#include <map>
#include <string>

#include "mpi/harness/bytes.h"
#include "mpi/model/view.h"

namespace suite {

// One file in $TMPDIR for all ranks of the communicator. Making and destroying it are collective.
class Scratch {
 public:
  explicit Scratch(const Bytes& initial = {}, MPI_Comm comm = MPI_COMM_WORLD);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  MPI_Comm comm() const { return comm_; }

  size_t size() const;
  Bytes read(size_t offset, size_t bytes) const;
  Bytes contents() const { return read(0, size()); }

 private:
  MPI_Comm comm_;
  bool owner_ = false;
  std::string path_;
};

using Hints = std::map<std::string, std::string>;

inline Hints chunks_of(int bytes) { return {{"cb_buffer_size", std::to_string(bytes)}}; }

inline Hints native_with(Hints hints) {
  hints["gpuio_collective"] = "native";
  return hints;
}

class File {
 public:
  explicit File(const Scratch& scratch, const Hints& hints = {}, int mode = MPI_MODE_RDWR)
      : File(scratch.comm(), scratch.path(), hints, mode) {}
  File(MPI_Comm comm, const std::string& name, const Hints& hints, int mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  operator MPI_File() const { return handle_; }

  void set_view(const View& view) const;
  void set_info(const Hints& hints);
  MPI_Offset position() const;
  MPI_Offset shared_position() const;

  // Afterwards every rank's writes can be read through POSIX.
  void close();
  // Returns the MPI's code.
  int try_to_close();

 private:
  MPI_Comm comm_;
  MPI_File handle_ = MPI_FILE_NULL;
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_FILE_H_
