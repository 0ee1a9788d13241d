// A profiler of the classic kind: it counts a call and goes straight to the PMPI_ name.
#include "fakes/preload/pmpi_tool.h"

#include <mpi.h>

#include <atomic>

namespace {

std::atomic<uint64_t> calls{0};

}  // namespace

#define PMPI_TOOL_WRAP(name, Data)                                                               \
  int MPI_File_##name(MPI_File file, MPI_Offset offset, Data data, int count, MPI_Datatype type, \
                      MPI_Status* status) {                                                      \
    ++calls;                                                                                     \
    return PMPI_File_##name(file, offset, data, count, type, status);                            \
  }

extern "C" {

PMPI_TOOL_WRAP(read_at, void*)
PMPI_TOOL_WRAP(read_at_all, void*)
PMPI_TOOL_WRAP(write_at, const void*)
PMPI_TOOL_WRAP(write_at_all, const void*)

// Tools hook these too, so the library cannot count on seeing the MPI_ names.
int MPI_File_open(MPI_Comm comm, const char* path, int mode, MPI_Info info, MPI_File* file) {
  return PMPI_File_open(comm, path, mode, info, file);
}

int MPI_File_set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype,
                      MPI_Datatype filetype, const char* representation, MPI_Info info) {
  return PMPI_File_set_view(file, displacement, etype, filetype, representation, info);
}

int MPI_File_close(MPI_File* file) { return PMPI_File_close(file); }

uint64_t pmpi_tool_calls() { return calls; }
}
