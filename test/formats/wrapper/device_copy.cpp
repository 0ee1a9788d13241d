// For the programs in Fortran.
#include "mpi/gpu/gpu.h"

extern "C" void* device_copy_of(const void* data, size_t bytes) {
  auto buffer = suite::allocate(suite::Memory::kDevice, bytes);
  buffer->upload(0, data, bytes);
  return buffer.release()->data();
}
