#pragma once

#include "independent/job.hpp"

namespace gpuio {

// Places a job at its explicit offset, or at the individual pointer. The pointer moves at once,
// by the whole request, so that other threads go on after it; it moves back if the call fails.
class PointerClaim {
 public:
  PointerClaim(File& file, const gpuio_access& access, Job& job) : file_(file) {
    if (access.position == GPUIO_AT_OFFSET) job.place_at(access.offset);
    if (access.position != GPUIO_AT_POINTER || job.etypes() == 0) return;
    const std::lock_guard lock(file.pointer().mutex);
    file.pointer().followed = !job.view().contiguous();
    const Bytes pointer = position();
    job.place_at(pointer);
    seek(pointer + job.etypes());
    claimed_ = {pointer, pointer + job.etypes()};
  }
  PointerClaim(const PointerClaim&) = delete;
  PointerClaim& operator=(const PointerClaim&) = delete;

  ~PointerClaim() {
    if (claimed_.empty()) return;
    std::optional<Failure> ignored;  // The call is already reporting the failure that matters.
    attempt(ignored, [&] {
      const std::lock_guard lock(file_.pointer().mutex);
      if (position() == claimed_.end) seek(claimed_.begin);
    });
  }

  void keep() { claimed_ = {}; }

 private:
  Bytes position() const {
    const File::Pointer& pointer = file_.pointer();
    return pointer.followed && pointer.known ? *pointer.known : file_.mpi().get(GPUIO_POINTER);
  }

  void seek(Bytes offset) const {
    file_.pointer().known.reset();
    file_.mpi().seek(offset);
    file_.pointer().known = offset;
  }

  File& file_;
  Range claimed_;
};

}  // namespace gpuio
