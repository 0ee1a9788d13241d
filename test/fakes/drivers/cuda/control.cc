// CUDA's part of the control interface.
#include <utility>

#include "cuda/transfer.h"

namespace softgpu::vendor {

const int kHighAddresses = 0;

void count_live_objects(SoftgpuCounters& counters) {
  counters.live_streams = cuda::state().streams.size();
  counters.live_events = cuda::state().events.size();
}

void launch_kernel(void* stream, Address address, size_t bytes, Task kernel, std::byte value) {
  const Shape shape{bytes};
  kernel.transfer = Transfer{shape, cuda::resolve(cuda::on_device(address), shape), {}, {value}};
  cuda::enqueue(*cuda::find_stream(static_cast<CUstream>(stream)), std::move(kernel));
}

}  // namespace softgpu::vendor
