// What a test can ask of libmemory_spy.so, which watches the memory that gpuio asks of the system.
// Find the functions with dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_MEMORY_SPY_H_
#define GPUIO_TEST_PRELOAD_MEMORY_SPY_H_

#include <cstdint>

extern "C" {

// How many mappings, and blocks of 64 KiB or more from operator new, since the last answer.
uint64_t memory_spy_buffers();
// While set, shared mappings fail with ENOMEM.
void memory_spy_refuse_sharing(bool refuse);
}

#endif  // GPUIO_TEST_PRELOAD_MEMORY_SPY_H_
