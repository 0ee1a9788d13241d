// What a process holds, which must be the same after a failure or a file's life as before it.
#ifndef GPUIO_TEST_MPI_SWEEP_HOLDINGS_H_
#define GPUIO_TEST_MPI_SWEEP_HOLDINGS_H_

#include <dirent.h>

#include "mpi/harness/software_driver.h"

namespace suite {

struct Holdings {
  int64_t descriptors = 0;
  int64_t pinned_bytes = 0;
  int64_t driver_objects = 0;  // Streams, events and command lists.

  static Holdings now() {
    Holdings held;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
    while (readdir(folder.get()) != nullptr) ++held.descriptors;
    const SoftgpuCounters driver = driver_counters();
    held.pinned_bytes = static_cast<int64_t>(driver.pinned_bytes);
    held.driver_objects =
        static_cast<int64_t>(driver.live_streams + driver.live_events + driver.live_lists);
    return held;
  }
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_SWEEP_HOLDINGS_H_
