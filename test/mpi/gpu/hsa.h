// Memory that comes straight from AMD's HSA runtime, as OpenMP offload's does.
#ifndef GPUIO_TEST_MPI_GPU_HSA_H_
#define GPUIO_TEST_MPI_GPU_HSA_H_

#include "mpi/gpu/gpu.h"

namespace suite {

// With `beside_hip`, the HSA runtime that HIP has loaded. Null if it is not installed.
std::unique_ptr<Gpu> load_hsa(bool beside_hip);

}  // namespace suite

#endif  // GPUIO_TEST_MPI_GPU_HSA_H_
