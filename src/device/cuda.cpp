#include <atomic>
#include <map>
#include <mutex>

#include "device/cuda_fence.hpp"
#include "device/cuda_kernel.hpp"
#include "device/cuda_memory.hpp"
#include "device/cuda_queue.hpp"
#include "device/shelf.hpp"
#include "support/pages.hpp"

namespace gpuio {
namespace {

// Every result has a zeroed eight-byte slot, since the widths of some are undocumented.
template <std::size_t N>
std::array<std::uint64_t, N> query(const CudaDriver& driver, Address address,
                                   std::array<CUpointer_attribute, N> attributes) {
  std::array<std::uint64_t, N> values{};
  std::array<void*, N> slots{};
  for (std::size_t i = 0; i < N; ++i) slots[i] = &values[i];
  const CUresult result =
      driver.cuPointerGetAttributes(N, attributes.data(), slots.data(), address.bits());
  if (result == CUDA_SUCCESS) return values;
  // Whatever the reason (not started, no device, a forked child), host memory stays usable.
  const bool unknown = result == CUDA_ERROR_NOT_INITIALIZED || result == CUDA_ERROR_INVALID_VALUE;
  if (!unknown && !cpu_can_read(address)) driver.check(result, "classifying the buffer");
  return {};
}

class CudaDevice final : public Device {
 public:
  // An H100 takes 1.3 ns a row from the device, and 2.2 ns to it.
  CudaDevice(const CudaDriver& driver, CUcontext context, Bytes max_pitch, bool batches)
      : Device({"cuda", max_pitch, kNoLimit, 2.0, &driver, batches}),
        driver_(driver),
        context_(context) {}

  CUcontext context() const { return context_; }

  std::unique_ptr<Queue> take_queue() override {
    while (auto queue = idle_.take()) {
      if (static_cast<CudaQueue&>(*queue).context().known_alive()) return queue;
    }
    return std::make_unique<CudaQueue>(CudaContext(driver_, context_), traits().batches);
  }

  void keep_queue(std::unique_ptr<Queue> queue) override {
    if (static_cast<CudaQueue&>(*queue).context().life) idle_.put(std::move(queue));
  }

  void release_queues() override { idle_.clear(); }

  // The very call that the application would have made, where a queue takes five.
  void copy_now(Direction direction, Bases bases, Bytes size, Sync sync) override {
    if (sync == Sync::none) return Device::copy_now(direction, bases, size, sync);
    const CudaScope scope(driver_, context_, CudaScope::Capture::as_is);
    wait_beyond_default_stream(driver_, scope, sync);
    std::byte* host = pointer_to(bases.packed);
    const CUdeviceptr at = bases.at.bits();
    driver_.check(direction == Direction::write ? driver_.cuMemcpyDtoH(host, at, size)
                                                : driver_.cuMemcpyHtoD(at, host, size),
                  copying(direction));
  }

  bool is_idle(Sync sync) override {
    if (sync != Sync::default_stream) return false;
    const CudaScope scope(driver_, context_);
    if (scope.other_context() != nullptr) return false;
    const CUresult result = driver_.cuStreamQuery(CU_STREAM_LEGACY);
    if (result != CUDA_ERROR_NOT_READY) driver_.check(result, kWaitingForApplication);
    return result == CUDA_SUCCESS;
  }

  std::unique_ptr<Fence> fence(Sync sync) override { return cuda_fence(driver_, context_, sync); }

  std::unique_ptr<Fence> fence_on(void* handle) override {
    return cuda_fence_on(driver_, context_, static_cast<CUstream>(handle));
  }

  std::shared_ptr<Kernel> kernel() override {
    const std::lock_guard lock(kernel_mutex_);
    if (!kernel_ || !kernel_->current())
      kernel_ = std::make_shared<CudaKernel>(CudaContext(driver_, context_));
    return kernel_;
  }

  std::unique_ptr<PinnedMemory> pin(Bytes size) override { return pin_in_place(nullptr, size); }

  std::unique_ptr<PinnedMemory> pin_in_place(std::byte* data, Bytes size) override {
    return cuda_pin(driver_, context_, data, size);
  }

  std::unique_ptr<DeviceMemory> allocate(Bytes size) override {
    return cuda_allocate(driver_, context_, size);
  }

 private:
  const CudaDriver& driver_;
  CUcontext context_;
  Shelf idle_;
  std::mutex kernel_mutex_;
  std::shared_ptr<CudaKernel> kernel_;
};

class Cuda final : public Vendor {
 public:
  explicit Cuda(SharedLibrary library) : driver_{std::move(library)} {}

  std::optional<Allocation> locate(Address address) override {
    const auto [type, owner, ordinal, managed, start, size] =
        query<6>(driver_, address,
                 {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT,
                  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE});
    const Range bounds = range_around(address, Address(start), size);
    if (type == 0 && managed == 0) {
      // An unmapped part of a reservation has no type, but has its range.
      if (bounds.empty()) return std::nullopt;
      return Allocation{bounds, {}, nullptr};
    }
    // Pinned memory has a context. Virtual memory placed on the host has none, and faults on
    // the CPU unless the application has asked for access.
    if (type == CU_MEMORYTYPE_HOST && managed == 0 && (owner != 0 || cpu_can_read(address))) {
      return std::nullopt;
    }
    const int index = static_cast<int>(ordinal);
    if (owner != 0)
      return Allocation{bounds, bounds, &device(reinterpret_cast<CUcontext>(owner), index)};

    CUcontext context = context_for(index);
    const CudaScope scope(driver_, context);
    CUdeviceptr mapping = 0;
    size_t length = 0;
    Range usable = bounds;
    if (driver_.cuMemGetAddressRange(&mapping, &length, address.bits()) == CUDA_SUCCESS) {
      usable = range_around(address, Address(mapping), length);
    }
    return Allocation{bounds, usable, &device(context, index), false};
  }

  std::unique_ptr<Fence> fence_on(std::string_view api, void* handle) override {
    return api == "cuda" ? cuda_fence_on(driver_, nullptr, static_cast<CUstream>(handle)) : nullptr;
  }

  bool may_own(Address address) override {
    return query<1>(driver_, address, {CU_POINTER_ATTRIBUTE_RANGE_SIZE})[0] != 0;
  }

  void release_queues() override {
    const std::lock_guard lock(mutex_);
    for (auto& [context, device] : devices_) device->release_queues();
  }

 private:
  CUdevice handle_of(int ordinal) const {
    CUdevice handle = 0;
    driver_.check(driver_.cuDeviceGet(&handle, ordinal), "finding the buffer's GPU");
    return handle;
  }

  // Pools and virtual memory belong to a GPU but to no context.
  CUcontext context_for(int ordinal) const {
    CUcontext context = nullptr;
    CUdevice current = 0;
    driver_.check(driver_.cuCtxGetCurrent(&context), "finding the current context");
    unsigned long long life = 0;
    const bool alive = context != nullptr && (driver_.cuCtxGetId == nullptr ||
                                              driver_.cuCtxGetId(context, &life) == CUDA_SUCCESS);
    if (alive && driver_.cuCtxGetDevice(&current) == CUDA_SUCCESS &&
        current == handle_of(ordinal)) {
      return context;
    }
    // Never released: the last release would destroy the context under our kept queues.
    driver_.check(driver_.cuDevicePrimaryCtxRetain(&context, handle_of(ordinal)),
                  "opening the buffer's GPU");
    return context;
  }

  Device& device(CUcontext context, int ordinal) {
    CudaDevice* last = last_;
    if (last == nullptr || last->context() != context)
      last_ = last = &find_device(context, ordinal);
    return *last;
  }

  CudaDevice& find_device(CUcontext context, int ordinal) {
    const std::lock_guard lock(mutex_);
    const auto known = devices_.find(context);
    if (known != devices_.end()) return *known->second;
    int max_pitch = 0;
    driver_.check(
        driver_.cuDeviceGetAttribute(&max_pitch, CU_DEVICE_ATTRIBUTE_MAX_PITCH, handle_of(ordinal)),
        "asking for the GPU's limits");
    auto device = std::make_unique<CudaDevice>(driver_, context, max_pitch,
                                               driver_.batches(handle_of(ordinal)));
    return *devices_.emplace(context, std::move(device)).first->second;
  }

  CudaDriver driver_;
  std::atomic<CudaDevice*> last_{nullptr};
  std::mutex mutex_;
  std::map<CUcontext, std::unique_ptr<CudaDevice>> devices_;
};

}  // namespace

std::unique_ptr<Vendor> open_cuda() {
  auto library = SharedLibrary::if_loaded("libcuda.so.1");
  return library ? std::make_unique<Cuda>(std::move(*library)) : nullptr;
}

}  // namespace gpuio
