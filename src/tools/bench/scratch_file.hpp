#pragma once

#include <cstddef>
#include <string>

#include "tools/bench/buffer.hpp"

namespace gpuio::bench {

// A temporary file that all ranks share, each with a region of its own. It is read and written
// with POSIX calls, so that the checks depend on neither gpuio nor the MPI.
class ScratchFile {
 public:
  // Collective.
  ScratchFile(const std::string& folder, std::size_t region_bytes);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  const std::string& path() const { return path_; }
  std::size_t region_start() const { return region_start_; }

  void randomize_region() const;
  Bytes read_region() const;

 private:
  std::string path_;
  std::size_t region_bytes_;
  std::size_t region_start_;
};

}  // namespace gpuio::bench
