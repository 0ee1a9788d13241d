// How much memory a process holds.
#ifndef GPUIO_TEST_MPI_HARNESS_RESIDENT_H_
#define GPUIO_TEST_MPI_HARNESS_RESIDENT_H_

#include <cstdint>
#include <fstream>
#include <string>

namespace suite {

// Anonymous and shared memory, which is where drivers keep pinned buffers too. A software driver's
// device bytes are resident before a baseline is taken, so they cancel.
inline int64_t resident_bytes() {
  std::ifstream status("/proc/self/status");
  int64_t total = 0;
  for (std::string word; status >> word;) {
    int64_t kib = 0;
    if ((word == "RssAnon:" || word == "RssShmem:") && status >> kib) total += kib * 1024;
  }
  return total;
}

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_RESIDENT_H_
