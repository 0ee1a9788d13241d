#pragma once

#include <cstddef>
#include <string>

#include "tools/bench/mpi.hpp"

namespace gpuio::bench {

// A temporary file that all ranks share. It is read and written with POSIX calls, so that the
// checks depend on neither gpuio nor the MPI.
class ScratchFile {
 public:
  // Collective.
  ScratchFile(const std::string& folder, std::size_t size);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  const std::string& path() const { return path_; }
  std::size_t size() const { return size_; }

  void transfer(Direction direction, std::size_t start, std::byte* host, std::size_t bytes) const;

  // Flushes the file, and drops it from this node's page cache.
  void evict() const;

 private:
  std::string path_;
  std::size_t size_;
};

}  // namespace gpuio::bench
