// What a test can ask of libnth_fault.so, which fails the nth allocation or file operation that
// gpuio makes. Find the functions with dlsym(RTLD_DEFAULT, ...).
#ifndef GPUIO_TEST_PRELOAD_NTH_FAULT_H_
#define GPUIO_TEST_PRELOAD_NTH_FAULT_H_

#include <cstdint>

// Calls that give something back (munmap, an unlock) never fail, except with kCloseError.
enum class NthFault {
  kNone,
  kAllocation,      // operator new, mmap, shm_open, posix_fallocate and pthread_create.
  kAllAllocations,  // And every later one.
  kCloseError,      // EIO from closing a descriptor of the file, which is closed all the same.
  kFileError,       // ENOSPC from a write, and EIO from the rest.
  kInterruption,    // EINTR, from the calls that a signal can interrupt.
  kShortTransfer,   // A read or a write moves a third of its bytes.
};

struct NthFaultReport {
  const char* failed;  // The function, or null if there were fewer than n.
  bool in_mpi;
  uint64_t allocations;  // By operator new in gpuio, since the fault was armed.
  uint64_t allocated_bytes;
};

extern "C" {

// The MPI's own reads and writes of the file `path` count too, unless that is null.
void nth_fault_arm(NthFault fault, uint64_t nth, const char* path);
NthFaultReport nth_fault_disarm();
}

#endif  // GPUIO_TEST_PRELOAD_NTH_FAULT_H_
