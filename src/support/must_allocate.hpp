// For the few small allocations whose failure cannot be reported: peers are already waiting for
// this rank, or a worker is still using what would be freed.
#pragma once

#include <mpi.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

#include "support/end_job.hpp"

namespace gpuio {

// Memory that `must_allocate` gives back to the heap when there is no other. It is never touched.
class Reserve {
 public:
  static void refill() {
    if (block_ == nullptr) std::free(block_.exchange(std::malloc(kSize)));
  }
  static void spend() { std::free(block_.exchange(nullptr)); }

 private:
  static constexpr std::size_t kSize = std::size_t{1} << 20;
  static inline std::atomic<void*> block_{nullptr};
};

// Repeats `step`, which must change nothing when it throws, until it has the memory that it needs.
// After a second it ends the job, as the MPI does when it runs out, rather than leave it hanging.
template <class Step>
decltype(auto) must_allocate(Step step) {
  constexpr int kMostTries = 1000;
  for (int tries = 1;; ++tries) {
    try {
      return step();
    } catch (const std::bad_alloc&) {
      if (tries == kMostTries) {
        std::fputs("gpuio: out of memory in a call that cannot be left half done\n", stderr);
        end_job(MPI_ERR_NO_MEM);
      }
      Reserve::spend();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

}  // namespace gpuio
