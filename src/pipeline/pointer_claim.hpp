#pragma once

#include "pipeline/job.hpp"

namespace gpuio {

// Places a job at its explicit offset, or at the individual pointer. The pointer moves at once,
// by the whole request, so that other threads go on after it; it moves back if the call fails.
class PointerClaim {
 public:
  PointerClaim(File& file, const gpuio_access& access, Job& job) : file_(file) {
    if (access.position == GPUIO_AT_OFFSET) job.place_at(access.offset);
    if (access.position != GPUIO_AT_POINTER || job.etypes() == 0) return;
    const std::lock_guard lock(file.pointer_mutex());
    const Bytes pointer = file.mpi().get(GPUIO_POINTER);
    job.place_at(pointer);
    file.mpi().seek(pointer + job.etypes());
    claimed_ = {pointer, pointer + job.etypes()};
  }
  PointerClaim(const PointerClaim&) = delete;
  PointerClaim& operator=(const PointerClaim&) = delete;

  ~PointerClaim() {
    if (claimed_.empty()) return;
    std::optional<Failure> ignored;  // The call is already reporting the failure that matters.
    attempt(ignored, [&] {
      const std::lock_guard lock(file_.pointer_mutex());
      if (file_.mpi().get(GPUIO_POINTER) == claimed_.end) file_.mpi().seek(claimed_.begin);
    });
  }

  void keep() { claimed_ = {}; }

 private:
  File& file_;
  Range claimed_;
};

}  // namespace gpuio
