// What a test can ask of libcollective_spy.so. Find the function with dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_COLLECTIVE_SPY_H_
#define GPUIO_TEST_PRELOAD_COLLECTIVE_SPY_H_

#include <cstdint>

// How many collectives gpuio itself has started, on any thread.
extern "C" uint64_t collective_spy_count();

#endif  // GPUIO_TEST_PRELOAD_COLLECTIVE_SPY_H_
