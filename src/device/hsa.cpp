// AMD GPUs in a program that has not loaded HIP, as one that uses OpenMP offload may not.
#include <climits>
#include <map>
#include <mutex>

#include "device/hsa_queue.hpp"
#include "device/shelf.hpp"
#include "support/pages.hpp"

namespace gpuio {
namespace {

class Locked final : public PinnedMemory {
 public:
  // Locks `in_place` for every GPU, or with null, memory of its own.
  Locked(const HsaRuntime& hsa, std::byte* in_place, Bytes size)
      : hsa_(hsa), pages_(in_place == nullptr ? allocate_pages(size) : Pages()) {
    std::byte* data = pages_ ? pages_.get() : in_place;
    void* for_gpus = nullptr;
    if (hsa.hsa_amd_memory_lock(data, size, nullptr, 0, &for_gpus) == HSA_STATUS_SUCCESS)
      data_ = data;
  }

  // Pages that stay locked keep their address, or the runtime would mistake its next owner.
  ~Locked() override {
    if (data_ != nullptr && hsa_.hsa_amd_memory_unlock(data_) != HSA_STATUS_SUCCESS)
      static_cast<void>(pages_.release());
  }

  std::byte* data() const override { return data_; }

 private:
  const HsaRuntime& hsa_;
  Pages pages_;
  std::byte* data_ = nullptr;
};

class HsaDevice final : public Device {
 public:
  // The time for a row is a guess.
  HsaDevice(const HsaRuntime& hsa, hsa_agent_t gpu, hsa_agent_t cpu)
      : Device({"hsa", INT_MAX, INT_MAX, 10.0, &hsa}), hsa_(hsa), gpu_(gpu), cpu_(cpu) {}

  double copy_nanoseconds(const Box& box) const override {
    return amd_copy_nanoseconds(*this, box);
  }

  std::unique_ptr<Queue> take_queue() override {
    auto queue = idle_.take();
    return queue ? std::move(queue) : std::make_unique<HsaQueue>(hsa_, gpu_, cpu_);
  }
  void keep_queue(std::unique_ptr<Queue> queue) override { idle_.put(std::move(queue)); }
  void release_queues() override { idle_.clear(); }

  std::unique_ptr<Fence> fence_on(void* /*handle*/) override {
    throw Error(Cause::unsupported, "memory that only HSA knows cannot follow a stream");
  }

  std::unique_ptr<PinnedMemory> pin(Bytes size) override { return pin_in_place(nullptr, size); }

  std::unique_ptr<PinnedMemory> pin_in_place(std::byte* data, Bytes size) override {
    auto memory = std::make_unique<Locked>(hsa_, data, size);
    return memory->data() == nullptr ? nullptr : std::move(memory);
  }

 private:
  const HsaRuntime& hsa_;
  hsa_agent_t gpu_;
  hsa_agent_t cpu_;
  Shelf idle_;
};

class Hsa final : public Vendor {
 public:
  explicit Hsa(SharedLibrary library) : hsa_{std::move(library)} {}

  std::optional<Allocation> locate(Address address) override {
    const auto found = hsa_.queries.gpu_allocation(address);
    if (!found) return std::nullopt;
    const std::lock_guard lock(mutex_);
    if (cpu_.handle == 0) find_cpu();
    Device& device = devices_.try_emplace(found->gpu.handle, hsa_, found->gpu, cpu_).first->second;
    return Allocation{found->bounds, found->bounds, &device};
  }

  void release_queues() override {
    const std::lock_guard lock(mutex_);
    for (auto& [handle, device] : devices_) device.release_queues();
  }

 private:
  void find_cpu() {
    const auto visit = [](hsa_agent_t agent, void* vendor) {
      Hsa& self = *static_cast<Hsa*>(vendor);
      if (self.cpu_.handle == 0 && self.hsa_.queries.is(agent, HSA_DEVICE_TYPE_CPU))
        self.cpu_ = agent;
      return HSA_STATUS_SUCCESS;
    };
    hsa_.check(hsa_.hsa_iterate_agents(visit, this), "listing the agents");
  }

  HsaRuntime hsa_;
  std::mutex mutex_;
  hsa_agent_t cpu_{};
  std::map<std::uint64_t, HsaDevice> devices_;
};

}  // namespace

std::unique_ptr<Vendor> open_hsa() {
  auto library = SharedLibrary::if_loaded("libhsa-runtime64.so.1");
  return library ? std::make_unique<Hsa>(std::move(*library)) : nullptr;
}

}  // namespace gpuio
