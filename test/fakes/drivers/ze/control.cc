// Level Zero's part of the control interface.
#include <utility>

#include "ze/driver.h"

namespace softgpu::vendor {

const int kHighAddresses = 1;

void count_live_objects(SoftgpuCounters& counters) {
  counters.live_streams = ze::state().queues.size();
  counters.live_events = ze::state().events.size();
  counters.live_lists = ze::state().lists.size();
}

void launch_kernel(void* stream, Address address, size_t bytes, Task kernel, std::byte value) {
  if (stream == nullptr) {
    const auto regions = engine().memory.cover(address, bytes);
    ze::require_argument(regions.size() == 1, "not within one allocation");
    kernel.transfer = Transfer{{bytes}, Side({address}, regions), {}, {value}};
    ze::state().unordered_work.push_back(engine().submit(std::move(kernel), {})->done);
    return;
  }
  ze::Command command{{bytes}, {address}, {}, {value}};
  command.task = std::move(kernel);
  const auto list = ze::find(ze::state().lists, static_cast<ze_command_list_handle_t>(stream));
  ze::append(*list, std::move(command));
}

}  // namespace softgpu::vendor
