// Scoped use of a software driver's counters and faults. On a real GPU the meters read nothing.
#ifndef GPUIO_TEST_MPI_HARNESS_SOFTWARE_DRIVER_H_
#define GPUIO_TEST_MPI_HARNESS_SOFTWARE_DRIVER_H_

#include <optional>

#include "mpi/gpu/gpu.h"

namespace suite {

// Null on a real GPU. Does not initialise the driver.
const SoftgpuControl* software_driver();

SoftgpuCounters driver_counters();

// Fails the test if an API rule was broken since the last reset, then resets the counters.
void audit_driver();

// Counts from its construction. Meters do not nest.
class DriverMeter {
 public:
  DriverMeter() { audit_driver(); }
  SoftgpuCounters read() const { return driver_counters(); }
};

class WriteWatch {
 public:
  explicit WriteWatch(const Buffer* buffer);
  WriteWatch(const WriteWatch&) = delete;
  WriteWatch& operator=(const WriteWatch&) = delete;
  ~WriteWatch();

  std::optional<size_t> written_bytes() const;

 private:
  const Buffer* buffer_;
  uint64_t delivered_before_;
};

// Gpu::crash_error() at the nth matching driver call, until the scope ends.
class DriverFault {
 public:
  DriverFault(const char* target, uint64_t nth, SoftgpuFaultKind kind);
  DriverFault(const DriverFault&) = delete;
  DriverFault& operator=(const DriverFault&) = delete;
  ~DriverFault();
};

}  // namespace suite

#endif  // GPUIO_TEST_MPI_HARNESS_SOFTWARE_DRIVER_H_
