// The application's side of include/gpuio/gpuio.h, and GPU work that keeps transfers waiting.
#ifndef GPUIO_TEST_MPI_BACKGROUND_HELD_H_
#define GPUIO_TEST_MPI_BACKGROUND_HELD_H_

#include <chrono>
#include <thread>

#include "gpuio/gpuio.h"
#include "mpi/gpu/library.h"
#include "mpi/harness/expect.h"

namespace suite {

// The suite does not link gpuio.
struct Api {
  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(gpuio_file_order_after);
  SUITE_SYMBOL(gpuio_add_ze_context);
  SUITE_SYMBOL(gpuio_remove_ze_context);
};

inline gpuio_order order_of_this_vendor() {
  if (gpu().vendor() == "cuda") return GPUIO_CUDA_STREAM;
  return gpu().vendor() == "hip" ? GPUIO_HIP_STREAM : GPUIO_ZE_EVENT;
}

// To the fills that are queued on Stream::kUnordered.
inline void tie(MPI_File file) {
  SUITE_MPI(Api().gpuio_file_order_after(file, order_of_this_vendor(), gpu().order_handle()));
}

// A kernel that fills a buffer once it is released, or on a real GPU after a while.
class HeldKernel {
 public:
  HeldKernel(Buffer& buffer, int value) {
    gpu().fill_later(Stream::kUnordered, buffer, value,
                     gpu().control() ? SOFTGPU_UNTIL_RELEASED : 100'000);
  }
  HeldKernel(const HeldKernel&) = delete;
  HeldKernel& operator=(const HeldKernel&) = delete;
  ~HeldKernel() {
    release();
    gpu().finish_fills();
  }

  static void release() {
    if (gpu().control()) gpu().control()->release_work();
  }
};

// Makes no MPI call.
template <class Condition>
bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace suite

#endif  // GPUIO_TEST_MPI_BACKGROUND_HELD_H_
