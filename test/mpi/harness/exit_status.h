// How a program ends when it finds no GPU.
#ifndef GPUIO_TEST_MPI_HARNESS_EXIT_STATUS_H_
#define GPUIO_TEST_MPI_HARNESS_EXIT_STATUS_H_

#include <cstdio>
#include <cstdlib>
#include <string>

namespace suite {

constexpr int kSkipped = 77;

// A vendor that TEST_GPU names must work; otherwise a machine without a GPU skips.
inline int status_without_gpu() {
  const char* selected = std::getenv("TEST_GPU");
  if (selected && std::string(selected) != "any") {
    std::printf("FAILED: the %s driver did not start\n", selected);
    return EXIT_FAILURE;
  }
  std::puts("skipped: no GPU");
  return kSkipped;
}

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_EXIT_STATUS_H_
