// What a test can ask of libmessage_spy.so, which counts the messages of MPI_BYTE that gpuio
// starts. Find the function with dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_MESSAGE_SPY_H_
#define GPUIO_TEST_PRELOAD_MESSAGE_SPY_H_

#include <cstdint>

struct MessageSpyReport {
  uint64_t messages;      // Sent or received.
  uint64_t device_bytes;  // Of those whose pointer is a software driver's device memory.
};

// Since the last report.
extern "C" MessageSpyReport message_spy_report();

#endif  // GPUIO_TEST_PRELOAD_MESSAGE_SPY_H_
