// The test's side of test/fakes/preload/file_spy.h.
#ifndef GPUIO_TEST_MPI_HARNESS_FILE_SPY_H_
#define GPUIO_TEST_MPI_HARNESS_FILE_SPY_H_

#include "fakes/preload/file_spy.h"
#include "mpi/gpu/library.h"
#include "mpi/harness/file.h"

namespace suite {

class FileSpy {
 public:
  explicit FileSpy(const Scratch& scratch, uint64_t room = UINT64_MAX)
      : FileSpy(scratch.path(), room) {}
  explicit FileSpy(const std::string& path, uint64_t room = UINT64_MAX) {
    file_spy_watch(path.c_str(), room);
  }
  FileSpy(const FileSpy&) = delete;
  FileSpy& operator=(const FileSpy&) = delete;
  ~FileSpy() { file_spy_watch(nullptr, 0); }

  FileSpyReport report() const { return file_spy_report(); }

  std::vector<FileSpyTransfer> transfers() const {
    std::vector<FileSpyTransfer> seen;
    file_spy_transfers(&seen);
    return seen;
  }

 private:
  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(file_spy_watch);
  SUITE_SYMBOL(file_spy_report);
  SUITE_SYMBOL(file_spy_transfers);
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_FILE_SPY_H_
