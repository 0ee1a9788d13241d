// AMD GPUs, through the HIP runtime.
#include <climits>
#include <map>
#include <mutex>

#include "device/hip_fence.hpp"
#include "device/hip_kernel.hpp"
#include "device/hip_memory.hpp"
#include "device/hip_queue.hpp"
#include "device/shelf.hpp"
#include "support/pages.hpp"

namespace gpuio::hip {
namespace {

bool is_integrated(const Runtime& hip, int ordinal) {
  int integrated = 0;
  hip.unnoticed([&] {
    if (hip.hipDeviceGetAttribute == nullptr ||
        hip.hipDeviceGetAttribute(&integrated, hipDeviceAttributeIntegrated, ordinal) != hipSuccess)
      integrated = 0;
  });
  return integrated != 0;
}

class HipDevice final : public Device {
 public:
  // A pitch must be below 2^31 - 1, and ROCm 5 works out a slice's in 32 bits. The time for a row
  // is a guess.
  HipDevice(const Runtime& hip, int ordinal)
      : Device({"hip", INT_MAX - 1, INT_MAX, 10.0, &hip, false, is_integrated(hip, ordinal)}),
        hip_(hip),
        ordinal_(ordinal) {}

  double copy_nanoseconds(const Box& box) const override {
    return amd_copy_nanoseconds(*this, box);
  }

  bool is_lone_mapping(Address address) override { return hip_.is_mapping(ordinal_, address); }

  std::unique_ptr<Queue> take_queue() override {
    while (auto queue = idle_.take()) {
      if (!static_cast<HipQueue&>(*queue).life().over(hip_)) return queue;
    }
    return std::make_unique<HipQueue>(hip_, ordinal_, life());
  }

  // Without a life to compare, a queue lasts one transfer, which no reset may interrupt.
  void keep_queue(std::unique_ptr<Queue> queue) override {
    if (static_cast<HipQueue&>(*queue).life().known()) idle_.put(std::move(queue));
  }

  void release_queues() override { idle_.clear(); }

  // Two calls, where a queue takes five. hipMemcpy would end every thread's graph capture.
  void copy_now(Direction direction, Bases bases, Bytes size, Sync sync) override {
    if (sync == Sync::none) return Device::copy_now(direction, bases, size, sync);
    hip_.wait_beyond_default_stream(ordinal_, sync);
    const bool out = direction == Direction::write;
    hip_.on(ordinal_, [&] {
      hip_.check(hip_.hipMemcpyAsync(pointer_to(out ? bases.packed : bases.at),
                                     pointer_to(out ? bases.at : bases.packed), size,
                                     out ? hipMemcpyDeviceToHost : hipMemcpyHostToDevice, nullptr),
                 copying(direction));
      hip_.check(hip_.hipStreamSynchronize(nullptr), copying(direction));
    });
  }

  std::unique_ptr<Fence> fence(Sync sync) override {
    return sync == Sync::none ? nullptr : hip::fence(hip_, ordinal_, life(), sync);
  }

  std::unique_ptr<Fence> fence_on(void* handle) override {
    return hip::fence_on(hip_, life(), static_cast<hipStream_t>(handle));
  }

  std::shared_ptr<Kernel> kernel() override {
    const std::lock_guard lock(kernel_mutex_);
    if (!kernel_ || !kernel_->current())
      kernel_ = std::make_shared<HipKernel>(hip_, ordinal_, life());
    return kernel_;
  }

  std::unique_ptr<PinnedMemory> pin(Bytes size) override { return pin_in_place(nullptr, size); }

  std::unique_ptr<PinnedMemory> pin_in_place(std::byte* data, Bytes size) override {
    return hip::pin(hip_, ordinal_, data, size);
  }

  std::unique_ptr<DeviceMemory> allocate(Bytes size) override {
    return hip::allocate(hip_, ordinal_, size);
  }

 private:
  Life life() {
    const std::lock_guard lock(mutex_);
    if (life_.witness != nullptr && !life_.over(hip_)) return life_;
    life_ = {};
    hip_.on(ordinal_, [&] {
      void* witness = nullptr;
      if (hip_.hipMalloc(&witness, 1) == hipSuccess)
        life_ = {witness, hip_.identity_if_known(witness).value_or(0)};
    });
    return life_;
  }

  const Runtime& hip_;
  int ordinal_;
  Shelf idle_;
  std::mutex mutex_;
  Life life_;
  std::mutex kernel_mutex_;
  std::shared_ptr<HipKernel> kernel_;
};

class Hip final : public Vendor {
 public:
  explicit Hip(SharedLibrary library) : hip_(std::move(library)) {}

  std::optional<Allocation> locate(Address address) override {
    const std::optional<int> ordinal = owner_of(address);
    if (!ordinal) return std::nullopt;
    void* base = nullptr;
    size_t size = 0;
    hip_.unnoticed([&] {
      hip_.check(hip_.hipMemGetAddressRange(&base, &size, pointer_to(address)),
                 "finding the buffer's allocation");
    });
    if (size == SIZE_MAX) return locate_in_hsa(address);
    const Range bounds = range_around(address, address_of(base), size);
    return Allocation{bounds, bounds, &device(*ordinal)};
  }

  std::unique_ptr<Fence> fence_on(std::string_view api, void* handle) override {
    if (api != "hip" || !hip_.started()) return nullptr;
    auto* const stream = static_cast<hipStream_t>(handle);
    return device(hip_.device_of(stream == hipStreamPerThread ? nullptr : stream)).fence_on(handle);
  }

  bool may_own(Address address) override { return owner_of(address).has_value(); }

  void release_queues() override {
    const std::lock_guard lock(mutex_);
    for (auto& [ordinal, device] : devices_) device.release_queues();
  }

 private:
  std::optional<int> owner_of(Address address) const {
    if (address.null() || !hip_.started()) return std::nullopt;
    const auto attributes = hip_.attributes(address);
    if (!attributes || !hip_.is_device_memory(*attributes)) return std::nullopt;
    return attributes->device;
  }

  // HIP takes any memory that came straight from HSA, as OpenMP's does, for part of one allocation
  // on device 0 that spans all addresses. A GPU that HIP cannot name is left to the HSA back end.
  std::optional<Allocation> locate_in_hsa(Address address) {
    const auto found = hip_.hsa.gpu_allocation(address);
    if (!found && !cpu_can_read(address))
      throw Error(Cause::io, "the HSA runtime does not know a buffer that HIP says is on a GPU");
    if (!found || hip_.hipDeviceGetByPCIBusId == nullptr) return std::nullopt;
    int ordinal = 0;
    hipError_t result = hipSuccess;
    const std::string bus = hip_.hsa.bus_of(found->gpu);
    if (bus.empty()) throw Error(Cause::io, "the HSA runtime cannot name the buffer's GPU");
    hip_.unnoticed([&] { result = hip_.hipDeviceGetByPCIBusId(&ordinal, bus.c_str()); });
    if (result == hipErrorInvalidValue || result == hipErrorInvalidDevice) return std::nullopt;
    hip_.check(result, "finding the buffer's GPU");
    return Allocation{found->bounds, found->bounds, &device(ordinal)};
  }

  Device& device(int ordinal) {
    const std::lock_guard lock(mutex_);
    return devices_.try_emplace(ordinal, hip_, ordinal).first->second;
  }

  Runtime hip_;
  std::mutex mutex_;
  std::map<int, HipDevice> devices_;
};

}  // namespace
}  // namespace gpuio::hip

namespace gpuio {

std::unique_ptr<Vendor> open_hip() {
  // The last is for a copy that a Python wheel carries.
  for (const char* soname :
       {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"}) {
    if (auto library = SharedLibrary::if_loaded(soname))
      return std::make_unique<hip::Hip>(std::move(*library));
  }
  return nullptr;
}

}  // namespace gpuio
