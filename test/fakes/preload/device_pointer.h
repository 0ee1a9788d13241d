// Recognises a software driver's device memory without making a driver call.
#ifndef GPUIO_TEST_PRELOAD_DEVICE_POINTER_H_
#define GPUIO_TEST_PRELOAD_DEVICE_POINTER_H_

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

// The kernel reports that the CPU cannot read it, where the program would crash.
inline bool is_device_pointer(const void* data, int count) {
  static const int sink = memfd_create("sink", MFD_CLOEXEC);
  return count > 0 && data != nullptr && pwrite(sink, data, 1, 0) < 0 && errno == EFAULT;
}

#endif  // GPUIO_TEST_PRELOAD_DEVICE_POINTER_H_
