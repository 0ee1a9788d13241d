#include "tools/bench/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "tools/narrow.hpp"

namespace gpuio::bench {
namespace {

[[noreturn]] void fail(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

}  // namespace

ScratchFile::ScratchFile(const std::string& folder, std::size_t size)
    : path_(folder + "/gpuio-bench-XXXXXX"), size_(size) {
  if (world_rank() == 0) {
    const int file = mkstemp(path_.data());
    if (file < 0) fail(errno, "cannot create a file in " + folder);
    close(file);
  }
  MPI_Bcast(path_.data(), tools::narrow<int>(path_.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
}

// Every rank tries, since the one that fails may be the only one to get here.
ScratchFile::~ScratchFile() { unlink(path_.c_str()); }

// Opens the file each time, since that is what makes NFS show others' writes.
void ScratchFile::transfer(Direction direction, std::size_t start, std::byte* host,
                           std::size_t bytes) const {
  const int file = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) fail(errno, "cannot open " + path_);
  int error = 0;
  for (std::size_t done = 0; done < bytes && error == 0;) {
    const auto at = static_cast<off_t>(start + done);
    const ssize_t moved = direction == Direction::kWrite
                              ? pwrite(file, host + done, bytes - done, at)
                              : pread(file, host + done, bytes - done, at);
    if (moved > 0) {
      done += moved;
    } else if (moved == 0 || errno != EINTR) {
      error = moved == 0 ? ENODATA : errno;
    }
  }
  close(file);
  if (error != 0) fail(error, std::string("cannot ") + to_string(direction) + ' ' + path_);
}

void ScratchFile::evict() const {
  const int file = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) fail(errno, "cannot open " + path_);
  const int error = fsync(file) == 0 ? posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) : errno;
  close(file);
  if (error != 0) fail(error, "cannot flush " + path_);
}

}  // namespace gpuio::bench
