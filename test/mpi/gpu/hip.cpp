#include <unistd.h>

#include <map>
#include <mutex>

#include "mpi/gpu/gpu.h"
#include "mpi/gpu/hip_api.h"
#include "mpi/gpu/loads.h"
#include "mpi/gpu/mappings.h"

namespace suite {
namespace {

struct Device {
  int ordinal = 0;
  hipStream_t copies = nullptr;
  hipStream_t kernels = nullptr;
};

class HipBuffer final : public Buffer {
 public:
  HipBuffer(const Device& device, Memory memory, size_t bytes)
      : device_(device), memory_(memory), size_(bytes) {
    const OnHipDevice current(device.ordinal);
    if (memory == Memory::kPinned) {
      SUITE_DRIVER(hip().hipHostMalloc(&data_, bytes, hipHostMallocDefault));
    } else if (memory == Memory::kManaged) {
      SUITE_DRIVER(hip().hipMallocManaged(&data_, bytes, hipMemAttachGlobal));
    } else if (memory == Memory::kPool) {
      SUITE_DRIVER(hip().hipMallocAsync(&data_, bytes, device.copies));
      SUITE_DRIVER(hip().hipStreamSynchronize(device.copies));
    } else if (memory == Memory::kVirtual) {
      map_virtual();
    } else {
      SUITE_DRIVER(hip().hipMalloc(&data_, bytes));
    }
  }
  ~HipBuffer() override {
    if (memory_ != Memory::kVirtual) {
      static_cast<void>((memory_ == Memory::kPinned ? hip().hipHostFree : hip().hipFree)(data_));
      return;
    }
    for (size_t at = 0; at < size_; at += kMapping)
      static_cast<void>(hip().hipMemUnmap(data() + at, kMapping));
    static_cast<void>(hip().hipMemAddressFree(data_, size_));
  }

  std::byte* data() const override { return static_cast<std::byte*>(data_); }
  size_t size() const override { return size_; }
  void upload(size_t offset, const void* from, size_t bytes) override {
    for_each_mapping(memory_ == Memory::kVirtual, offset, bytes, [&](size_t done, size_t length) {
      copy(data() + offset + done, static_cast<const std::byte*>(from) + done, length);
    });
  }
  void download(size_t offset, void* to, size_t bytes) const override {
    for_each_mapping(memory_ == Memory::kVirtual, offset, bytes, [&](size_t done, size_t length) {
      copy(static_cast<std::byte*>(to) + done, data() + offset + done, length);
    });
  }

 private:
  void map_virtual() {
    size_ = whole_mappings(size_);
    SUITE_DRIVER(hip().hipMemAddressReserve(&data_, size_, 0, nullptr, 0));
    hipMemAllocationProp properties{};
    properties.type = hipMemAllocationTypePinned;
    properties.location = {hipMemLocationTypeDevice, device_.ordinal};
    const hipMemAccessDesc access{properties.location, hipMemAccessFlagsProtReadWrite};
    for (size_t at = 0; at < size_; at += kMapping) {
      hipMemGenericAllocationHandle_t physical = nullptr;
      SUITE_DRIVER(hip().hipMemCreate(&physical, kMapping, &properties, 0));
      SUITE_DRIVER(hip().hipMemMap(data() + at, kMapping, 0, physical, 0));
      SUITE_DRIVER(hip().hipMemRelease(physical));
      SUITE_DRIVER(hip().hipMemSetAccess(data() + at, kMapping, &access, 1));
    }
  }

  void copy(void* to, const void* from, size_t bytes) const {
    SUITE_DRIVER(hip().hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, device_.copies));
    SUITE_DRIVER(hip().hipStreamSynchronize(device_.copies));
  }

  Device device_;
  Memory memory_;
  void* data_ = nullptr;
  size_t size_;
};

class Hip final : public Gpu {
 public:
  std::string vendor() const override { return "hip"; }

  bool initialised() const override {
    uint16_t major_version = 0;
    return hip().system_info(0, &major_version) == 0;
  }

  bool start() override { return hip().hipGetDeviceCount(&count_) == hipSuccess && count_ > 0; }

  // HIP has one context for each device, so kOtherContext is plain device memory.
  bool offers(Memory memory) const override {
    if (memory == Memory::kSecondGpu) return count_ > 1;
    if (memory != Memory::kVirtual) return memory != Memory::kSubDevice;
    int version = 0;
    return hip().hipRuntimeGetVersion(&version) == hipSuccess && version >= 60'000'000;
  }

  std::unique_ptr<Buffer> allocate(Memory memory, size_t bytes) override {
    return std::make_unique<HipBuffer>(device(memory == Memory::kSecondGpu ? 1 : 0), memory, bytes);
  }

  bool has_default_stream() const override { return true; }

  void fill_later(Stream stream, Buffer& buffer, int value, uint64_t delay_us) override {
    const OnHipDevice current(0);
    hipStream_t queue = stream == Stream::kDefault ? nullptr : device(0).kernels;
    if (control()) {
      SUITE_DRIVER(control()->fill_later(queue, buffer.data(), value, buffer.size(), delay_us));
      return;
    }
    const hipStreamCallback_t sleep = [](hipStream_t, hipError_t, void* delay) {
      usleep(static_cast<useconds_t>(reinterpret_cast<uintptr_t>(delay)));
    };
    SUITE_DRIVER(hip().hipStreamAddCallback(queue, sleep, reinterpret_cast<void*>(delay_us), 0));
    SUITE_DRIVER(hip().hipMemsetAsync(buffer.data(), value, buffer.size(), queue));
  }

  void finish_fills() override {
    const OnHipDevice current(0);
    SUITE_DRIVER(hip().hipStreamSynchronize(nullptr));
    SUITE_DRIVER(hip().hipStreamSynchronize(device(0).kernels));
  }

  void* order_handle() override { return device(0).kernels; }

  const SoftgpuControl* control() const override { return control_of(hip().library.handle()); }
  DriverError crash_error() const override {
    return {hipErrorIllegalAddress, "hipErrorIllegalAddress"};
  }

 private:
  // Made on first use, so that a test can tell which devices the library touched.
  Device device(int ordinal) {
    const std::lock_guard lock(mutex_);
    Device& device = devices_[ordinal];
    if (device.kernels) return device;
    device.ordinal = ordinal;
    const OnHipDevice current(ordinal);
    SUITE_DRIVER(hip().hipStreamCreateWithFlags(&device.copies, hipStreamNonBlocking));
    SUITE_DRIVER(hip().hipStreamCreateWithFlags(&device.kernels, hipStreamNonBlocking));
    return device;
  }

  int count_ = 0;
  std::mutex mutex_;
  std::map<int, Device> devices_;
};

}  // namespace

const HipApi& hip() {
  static const HipApi api;
  return api;
}

std::unique_ptr<Gpu> load_hip() { return loads(hip) ? std::make_unique<Hip>() : nullptr; }

}  // namespace suite
