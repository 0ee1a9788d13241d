// Device memory for bindings.F90: one buffer, of the vendor that TEST_GPU selects.
#include "mpi/gpu/gpu.h"
#include "mpi/harness/exit_status.h"

namespace {

std::unique_ptr<suite::Buffer> buffer;

}  // namespace

extern "C" {

void* device_allocate(size_t bytes) {
  if (!suite::find_gpu()) std::exit(suite::status_without_gpu());
  buffer = suite::allocate(suite::Memory::kDevice, bytes);
  return buffer->data();
}

void device_upload(const void* host) { buffer->upload(0, host, buffer->size()); }

void device_download(void* host) { buffer->download(0, host, buffer->size()); }

void device_free() { buffer.reset(); }
}
