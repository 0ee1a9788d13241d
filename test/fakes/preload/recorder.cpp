// A profiler that hooks in as Darshan does. It defines both names of a call, and passes it on
// through an exported variable, which by default holds the next library's definition.
#include <dlfcn.h>
#include <mpi.h>

#include <atomic>

#include "fakes/preload/pmpi_tool.h"

namespace {

std::atomic<uint64_t> calls{0};

}  // namespace

#define RECORDER_WRAP(name, Data)                                                                \
  void* target_of_##name __asm__("__real_PMPI_File_" #name) = nullptr;                           \
  int MPI_File_##name(MPI_File file, MPI_Offset offset, Data data, int count, MPI_Datatype type, \
                      MPI_Status* status) {                                                      \
    if (!target_of_##name) target_of_##name = dlsym(RTLD_NEXT, "PMPI_File_" #name);              \
    ++calls;                                                                                     \
    return reinterpret_cast<decltype(&MPI_File_##name)>(target_of_##name)(file, offset, data,    \
                                                                          count, type, status);  \
  }                                                                                              \
  decltype(MPI_File_##name) PMPI_File_##name __attribute__((alias("MPI_File_" #name)));

extern "C" {

RECORDER_WRAP(read_at, void*)
RECORDER_WRAP(read_at_all, void*)
RECORDER_WRAP(write_at, const void*)
RECORDER_WRAP(write_at_all, const void*)

uint64_t pmpi_tool_calls() { return calls; }
}
