// The tests load each driver through src/tools/gpu, and add the calls that no tool makes.
#ifndef GPUIO_TEST_MPI_GPU_LOADS_H_
#define GPUIO_TEST_MPI_GPU_LOADS_H_

#include "tools/library.hpp"

namespace suite {

// Whether the library of this table of calls is installed.
template <class Table>
bool loads(const Table& (*table)()) {
  try {
    table();
    return true;
  } catch (const gpuio::tools::LibraryNotLoaded&) {
    return false;
  }
}

}  // namespace suite

#endif  // GPUIO_TEST_MPI_GPU_LOADS_H_
