// What a test can ask of libfile_spy.so, which watches the POSIX reads and writes of one file
// through any descriptor, and the stores that a read of another file makes into a mapping of it.
// Find the functions with dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_FILE_SPY_H_
#define GPUIO_TEST_PRELOAD_FILE_SPY_H_

#include <cstdint>
#include <vector>

struct FileSpyReport {
  uint64_t largest_transfer;  // In bytes, read or written.
  uint64_t refused_writes;
  uint64_t unsynced_descriptors;  // Written to since their last fsync or fdatasync.
};

struct FileSpyTransfer {
  bool writes;
  bool by_gpuio;  // Rather than by the MPI.
  int64_t offset;
  int64_t bytes;
  bool mapped;
};

extern "C" {

// Writes beyond the first `room` bytes that this process writes fail with ENOSPC.
// A null path ends the watch.
void file_spy_watch(const char* path, uint64_t room);
FileSpyReport file_spy_report();
void file_spy_transfers(std::vector<FileSpyTransfer>* transfers);
}

#endif  // GPUIO_TEST_PRELOAD_FILE_SPY_H_
