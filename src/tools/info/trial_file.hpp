#pragma once

#include <cstddef>
#include <string>

#include "tools/bench/mpi.hpp"

namespace gpuio::info {

// A temporary file that all ranks share, and its POSIX I/O. Failures are thrown as Problem. It is
// removed even if a signal ends the process, so only one may exist at a time.
class TrialFile {
 public:
  // Collective, and fails on all ranks or none.
  explicit TrialFile(const std::string& folder);
  TrialFile(const TrialFile&) = delete;
  TrialFile& operator=(const TrialFile&) = delete;
  ~TrialFile();

  const std::string& path() const { return path_; }

  void transfer(bench::Direction direction, std::size_t start, std::byte* data,
                std::size_t size) const;

 private:
  std::string path_;
};

}  // namespace gpuio::info
