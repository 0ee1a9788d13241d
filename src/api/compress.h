// What the HDF5 frontend needs of the core to compress chunks. Private to gpuio, and for C++ only.
// A file is one that the core serves, or MPI_FILE_NULL for any other.
#pragma once

#include <vector>

#include "api/staging.h"
#include "compress/request.hpp"
#include "support/function_ref.hpp"

namespace gpuio::compress {

// While a thread has one set, its writes from `placeholder` reach no file, and are noted here.
struct CaughtWrites {
  const void* placeholder = nullptr;
  int count = 0;
  // Of the last.
  MPI_Offset offset = 0;
  MPI_Count bytes = 0;
};

// For the core's own entry points.
inline thread_local CaughtWrites* catching = nullptr;
inline bool is_placeholder(const void* buffer) {
  return catching != nullptr && catching->placeholder == buffer;
}
void catch_write(MPI_Offset offset, MPI_Count count, MPI_Datatype type, MPI_Status* status);

}  // namespace gpuio::compress

extern "C" {
#pragma GCC visibility push(default)

// Why this process leaves the compressor to HDF5, or null.
const char* gpuio_core_compress_why_not(MPI_File file, int compressor, int collective);

// Returns 0, or an MPI error class with its reason. What the store throws is such a failure.
int gpuio_core_compress(MPI_File file, const gpuio::compress::Request* request,
                        gpuio::compress::ChunkStore* store, gpuio_reason* reason);

// Runs a call in which HDF5 compresses. The statistics get the reason, and its time as compression.
void gpuio_core_compress_declined(MPI_File file, const char* why, gpuio::FunctionRef<void()> call);

// Collective. Replaces each word by its sum over the ranks.
void gpuio_core_compress_sum(MPI_File file, std::vector<int64_t>* words);

// Sets this thread's, or with null unsets it.
void gpuio_core_catch_writes(gpuio::compress::CaughtWrites* caught);

#pragma GCC visibility pop
}
