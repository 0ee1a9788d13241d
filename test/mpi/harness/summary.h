// The statistics that gpuio prints when a file is closed.
#ifndef GPUIO_TEST_MPI_HARNESS_SUMMARY_H_
#define GPUIO_TEST_MPI_HARNESS_SUMMARY_H_

#include <functional>

#include "mpi/harness/file.h"

namespace suite {

inline Hints with_summary(Hints hints = {}) {
  hints["gpuio_stats"] = "json";
  return hints;
}

class Summary {
 public:
  // Of the one file, opened with_summary(), that `closes` closes. Collective over `comm`, which is
  // the file's.
  explicit Summary(const std::function<void()>& closes, MPI_Comm comm = MPI_COMM_WORLD);

  // Over all ranks.
  int64_t calls(const std::string& path) const { return number(path, "calls"); }
  int64_t bytes(const std::string& path) const { return number(path, "bytes"); }
  bool says(const std::string& words) const { return text_.find(words) != std::string::npos; }
  const std::string& text() const { return text_; }

  // The first `key` after `object`.
  int64_t number(const std::string& object, const std::string& key) const;

 private:
  std::string text_;
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_SUMMARY_H_
