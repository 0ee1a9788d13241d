// What a test can ask of libfile_spy.so, which watches the POSIX reads and writes of one file
// through any descriptor. Find the functions with dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_FILE_SPY_H_
#define GPUIO_TEST_PRELOAD_FILE_SPY_H_

#include <cstdint>

struct FileSpyReport {
  uint64_t largest_transfer;  // In bytes, read or written.
  uint64_t refused_writes;
};

extern "C" {

// Writes beyond the first `room` bytes that this process writes fail with ENOSPC.
// A null path ends the watch.
void file_spy_watch(const char* path, uint64_t room);
FileSpyReport file_spy_report();
}

#endif  // GPUIO_TEST_PRELOAD_FILE_SPY_H_
