// The test's side of test/fakes/preload/nth_fault.h.
#ifndef GPUIO_TEST_MPI_SWEEP_INJECTOR_H_
#define GPUIO_TEST_MPI_SWEEP_INJECTOR_H_

#include "fakes/preload/nth_fault.h"
#include "mpi/gpu/library.h"
#include "mpi/harness/expect.h"

namespace suite {

struct Injector {
  void* library = RTLD_DEFAULT;
  SUITE_SYMBOL(nth_fault_arm);
  SUITE_SYMBOL(nth_fault_disarm);
};

inline bool under_sanitizer() {
  return dlsym(RTLD_DEFAULT, "__asan_init") != nullptr ||
         dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
}

}  // namespace suite

#define SKIP_WITHOUT_INJECTOR() \
  SKIP_IF(::suite::under_sanitizer(), "a sanitizer takes the calls that libnth_fault watches")

#endif  // GPUIO_TEST_MPI_SWEEP_INJECTOR_H_
