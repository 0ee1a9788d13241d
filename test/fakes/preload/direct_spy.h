// What a test can ask of libdirect_spy.so, which watches requests with O_DIRECT and makes them
// fail. Find the functions with dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_DIRECT_SPY_H_
#define GPUIO_TEST_PRELOAD_DIRECT_SPY_H_

#include <cstdint>

struct DirectSpyFaults {
  bool refuses_o_direct = false;
  int64_t holds_until_in_flight = 0;  // No request runs before so many wait, or a second is over.
  bool halves_requests = false;
  // This request, counting from 1, moves nothing and ends with `error`.
  int64_t failing_request = 0;
  int error = 0;
};

struct DirectSpyReport {
  int64_t requests;
  int64_t direct_bytes;  // Moved by requests on an O_DIRECT descriptor.
  int64_t in_flight;
  int64_t most_in_flight;
  int64_t syncs_by_gpuio;
};

extern "C" {

// Also clears the report.
void direct_spy_arm(const DirectSpyFaults* faults);
DirectSpyReport direct_spy_report();
}

#endif  // GPUIO_TEST_PRELOAD_DIRECT_SPY_H_
