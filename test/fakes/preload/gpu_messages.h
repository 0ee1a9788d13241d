// libgpu_messages.so makes any MPI's PMPI_Isend and PMPI_Irecv take bytes in a software driver's
// device memory. Like a real GPU-aware MPI, it waits for no stream. Only PMPI_Test completes such a
// receive.
#ifndef GPUIO_TEST_PRELOAD_GPU_MESSAGES_H_
#define GPUIO_TEST_PRELOAD_GPU_MESSAGES_H_

#include <cstdint>

// The bytes that it has put in device memory so far, which the driver's own watch does not see.
extern "C" uint64_t gpu_messages_delivered();

#endif  // GPUIO_TEST_PRELOAD_GPU_MESSAGES_H_
