#include "cuda/transfer.h"

#include <utility>

namespace softgpu::cuda {
namespace {

// Pageable sources up to this size are staged, and the call returns before they arrive.
constexpr size_t kStagingBytes = size_t{64} << 10;

void check_mappings(const std::vector<Region*>& regions) {
  const auto* reservation = find_reservation(regions.front()->begin);
  for (const Region* region : regions) {
    require_value(find_reservation(region->begin) == reservation, "overruns its reservation");
    require_value(region->flags != 0, "a mapping without cuMemSetAccess");
  }
}

}  // namespace

Side resolve(const End& end, const Shape& shape) {
  Memory& memory = engine().memory;
  const Address address = end.place.address;
  const size_t span = end.place.span(shape).value_or(0);
  require_value(address != 0 && span != 0, "a null or wrapping range");
  const Region* first = memory.find(address);
  if (first == nullptr) {
    require_value(end.type != CU_MEMORYTYPE_DEVICE && !memory.arena().contains(address),
                  "not allocated device memory");
    return Side(end.place);
  }
  require_value(end.type != CU_MEMORYTYPE_HOST || !memory.arena().contains(address),
                "device memory passed as host memory");
  const auto regions = memory.cover(address, span);
  if (first->kind == Kind::kMapping && !regions.empty()) {
    check_mappings(regions);
  } else {
    require_value(regions.size() == 1, "overruns its allocation");
  }
  return {end.place, regions};
}

int start_copy(const Copy& copy, Form form, CUstream handle) {
  const StreamPtr stream = find_stream(handle);
  if (copy.shape.empty()) return CUDA_SUCCESS;
  Transfer transfer{copy.shape, resolve(copy.to, copy.shape), resolve(copy.from, copy.shape)};
  const bool synchronous = form == Form::kSynchronous;
  const bool staged =
      transfer.from.pageable() && transfer.to.on_device() && copy.shape.bytes() <= kStagingBytes;
  const bool pageable = transfer.from.pageable() || transfer.to.pageable();
  const bool on_device = transfer.from.on_device() && transfer.to.on_device();
  if (staged) transfer.take_snapshot();

  Task task = copy_task(std::move(transfer));
  task.on_caller = !staged && !on_device && (synchronous || pageable);
  task.returned_early = synchronous && !task.on_caller;
  if (staged && synchronous) {
    if (const int fault = finish_queue({enqueue(*stream, {})->done})) return fault;
  }
  const TaskPtr queued = enqueue(*stream, std::move(task));
  if (!queued->on_caller) return CUDA_SUCCESS;
  engine().scheduler.run_here(queued);
  return synchronous ? finish_queue({queued->done}) : CUDA_SUCCESS;
}

}  // namespace softgpu::cuda
