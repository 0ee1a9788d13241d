// What this frontend keeps for each open MPI_File.
#pragma once

#include <optional>
#include <string>

#include "api/core.h"

namespace gpuio::pmpi {

// A split collective between its begin and its end.
struct Split {
  enum class State { none, in_mpi, in_core, failed };
  State state = State::none;
  MPI_Status status{};
};

// The hints to give the MPI in place of the application's.
class PlainHints {
 public:
  explicit PlainHints(MPI_Info given, MPI_Comm opening = MPI_COMM_NULL, const char* name = nullptr,
                      int* mode = nullptr)
      : plain_(gpuio_core_plain_hints(opening, name, mode, given)), own_(plain_ != given) {}
  PlainHints(const PlainHints&) = delete;
  PlainHints& operator=(const PlainHints&) = delete;
  ~PlainHints() {
    if (own_) PMPI_Info_free(&plain_);
  }

  MPI_Info in_place_of(MPI_Info given) const { return own_ ? plain_ : given; }

 private:
  MPI_Info plain_;
  bool own_;
};

struct Handle {
  // Runs the file's error handler if that is still to do, and returns the code.
  int conclude(gpuio_result result) const;

  MPI_File file = MPI_FILE_NULL;
  gpuio_file* core = nullptr;
  bool threaded = false;
  int withheld_mode = 0;  // What the MPI has not been told of.
  Split split;
  // HDF5 gives the same hints to each set_view, and taking them in costs more than a small write.
  std::string view_hints;
  std::optional<PlainHints> plain_view_hints;
};

// The MPI then removes files of its own, which need not wait for a drain.
inline thread_local bool in_mpis_close = false;

// Collective.
int add_handle(MPI_File file, MPI_Comm comm, const char* name, int mode, MPI_Info info);

// Returns the error of a transfer that has failed unseen, after running the error handler.
int remove_handle(MPI_File file);

// Null for a file that is not ours to handle.
Handle* find_handle(MPI_File file);

}  // namespace gpuio::pmpi
