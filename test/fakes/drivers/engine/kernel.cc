#include "engine/kernel.h"

#include <cstring>

#include "engine/cpu_kernel.h"

namespace softgpu {

Kernels kernel_mode() { return static_cast<Kernels>(environment_number("SOFTGPU_KERNELS", 0)); }

std::byte* KernelMemory::reach(Address address, size_t size) const {
  const Region* region = engine().memory.find(address);
  if (region == nullptr || !region->holds(address, size))
    throw KernelFault("a kernel leaves the allocated memory");
  if (address % size != 0) throw KernelFault("a kernel uses a misaligned address");
  if (region->kind == Kind::kMapping && region->flags == 0)
    throw KernelFault("a kernel uses a mapping that has no access");
  if (!region->on_host() && region->kind != Kind::kManaged && region->device != device_)
    throw KernelFault("a kernel uses another GPU's memory");
  if (resident_ && !resident_(*region))
    throw KernelFault("a kernel uses memory that is not resident");
  return region->bytes.get() + (address - region->begin);
}

void KernelMemory::load(Address address, void* to, size_t size) const {
  std::memcpy(to, reach(address, size), size);
}

void KernelMemory::store(Address address, const void* from, size_t size) const {
  std::byte* to = reach(address, size);
  std::memcpy(to, from, size);
  if (mode_ == Kernels::kMiscompiled && size == 4) *to ^= std::byte{1};
  engine().watch.note(Transfer{Shape{size}, Side(Place{address})});
}

Task kernel_task(std::function<void()> threads, int fault_code) {
  Task task;
  task.callback = [threads = std::move(threads), fault_code] {
    const Lock lock(engine().mutex);
    try {
      threads();
    } catch (const std::runtime_error& fault) {
      note_violation(fault.what());
      engine().scheduler.set_sticky(fault_code);
    }
  };
  return task;
}

size_t KnownKernel::structure_size() { return sizeof(gpuio::kernel::Work); }

void KnownKernel::run(size_t threads, const KernelMemory& memory) const {
  run_on_cpu(pointers, structure.data(), threads, memory);
}

}  // namespace softgpu
