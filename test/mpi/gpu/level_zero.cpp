#include <chrono>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>

#include "mpi/gpu/gpu.h"
#include "mpi/gpu/library.h"
#include "mpi/gpu/loads.h"
#include "mpi/gpu/mappings.h"
#include "tools/gpu/level_zero_loader.hpp"

namespace suite {
namespace {

using gpuio::tools::described;

struct ZeApi : gpuio::tools::ZeLoader {
  GPUIO_TOOL_SYMBOL(zeDeviceGetSubDevices);
  GPUIO_TOOL_SYMBOL(zeMemAllocShared);
  GPUIO_TOOL_SYMBOL(zeVirtualMemReserve);
  GPUIO_TOOL_SYMBOL(zeVirtualMemFree);
  GPUIO_TOOL_SYMBOL(zeVirtualMemMap);
  GPUIO_TOOL_SYMBOL(zeVirtualMemUnmap);
  GPUIO_TOOL_SYMBOL(zePhysicalMemCreate);
  GPUIO_TOOL_SYMBOL(zePhysicalMemDestroy);
  GPUIO_TOOL_SYMBOL(zeCommandListAppendMemoryFill);
  GPUIO_TOOL_SYMBOL(zeCommandListAppendBarrier);
  GPUIO_TOOL_SYMBOL(zeCommandListDestroy);
  GPUIO_TOOL_SYMBOL(zeEventPoolCreate);
  GPUIO_TOOL_SYMBOL(zeEventCreate);
  GPUIO_TOOL_SYMBOL(zeEventHostSignal);
  GPUIO_TOOL_SYMBOL(zeEventHostSynchronize);
};

const ZeApi& ze() {
  static const ZeApi api;
  return api;
}

class ZeBuffer final : public Buffer {
 public:
  ZeBuffer(ze_context_handle_t context, ze_device_handle_t device, Memory memory, size_t bytes)
      : context_(context), device_(device), size_(bytes) {
    const auto on_device =
        described<ze_device_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    const auto on_host = described<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    if (memory == Memory::kPinned) {
      SUITE_DRIVER(ze().zeMemAllocHost(context, &on_host, bytes, 0, &data_));
    } else if (memory == Memory::kManaged) {
      SUITE_DRIVER(ze().zeMemAllocShared(context, &on_device, &on_host, bytes, 0, device, &data_));
    } else if (memory == Memory::kVirtual) {
      map_virtual();
    } else {
      SUITE_DRIVER(ze().zeMemAllocDevice(context, &on_device, bytes, 0, device, &data_));
    }
  }
  ~ZeBuffer() override {
    for (size_t i = 0; i < physical_.size(); ++i) {
      ze().zeVirtualMemUnmap(context_, data() + i * kMapping, kMapping);
      ze().zePhysicalMemDestroy(context_, physical_[i]);
    }
    physical_.empty() ? ze().zeMemFree(context_, data_)
                      : ze().zeVirtualMemFree(context_, data_, size_);
  }

  std::byte* data() const override { return static_cast<std::byte*>(data_); }
  size_t size() const override { return size_; }
  void upload(size_t offset, const void* from, size_t bytes) override {
    for_each_mapping(!physical_.empty(), offset, bytes, [&](size_t done, size_t length) {
      copy(data() + offset + done, static_cast<const std::byte*>(from) + done, length);
    });
  }
  void download(size_t offset, void* to, size_t bytes) const override {
    for_each_mapping(!physical_.empty(), offset, bytes, [&](size_t done, size_t length) {
      copy(static_cast<std::byte*>(to) + done, data() + offset + done, length);
    });
  }

 private:
  void map_virtual() {
    size_ = whole_mappings(size_);
    SUITE_DRIVER(ze().zeVirtualMemReserve(context_, nullptr, size_, &data_));
    auto physical = described<ze_physical_mem_desc_t>(ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC);
    physical.size = kMapping;
    for (size_t at = 0; at < size_; at += kMapping) {
      SUITE_DRIVER(
          ze().zePhysicalMemCreate(context_, device_, &physical, &physical_.emplace_back()));
      const ze_result_t result =
          ze().zeVirtualMemMap(context_, data() + at, kMapping, physical_.back(), 0,
                               ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
      // Without a GPU, Intel's driver makes the mapping and then fails to make it resident.
      if (result != ZE_RESULT_ERROR_UNINITIALIZED) SUITE_DRIVER(result);
    }
  }

  // A list keeps its mapping of pageable memory, so each copy has its own.
  void copy(void* to, const void* from, size_t bytes) const {
    auto queue = described<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
    queue.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    ze_command_list_handle_t list = nullptr;
    SUITE_DRIVER(ze().zeCommandListCreateImmediate(context_, device_, &queue, &list));
    SUITE_DRIVER(ze().zeCommandListAppendMemoryCopy(list, to, from, bytes, nullptr, 0, nullptr));
    SUITE_DRIVER(ze().zeCommandListDestroy(list));
  }

  ze_context_handle_t context_;
  ze_device_handle_t device_;
  size_t size_;
  void* data_ = nullptr;
  std::vector<ze_physical_mem_handle_t> physical_;
};

// The application's asynchronous list, kept in order with barriers. Never destroyed.
class Kernels {
 public:
  Kernels(ze_context_handle_t context, ze_device_handle_t device) : context_(context) {
    auto queue = described<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
    queue.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
    SUITE_DRIVER(ze().zeCommandListCreateImmediate(context, device, &queue, &list_));
  }

  void fill_later(const SoftgpuControl* control, Buffer& buffer, int value, uint64_t delay_us) {
    const std::lock_guard lock(mutex_);
    if (control) {
      SUITE_DRIVER(control->fill_later(list_, buffer.data(), value, buffer.size(), delay_us));
    } else {
      ze_event_handle_t gate = new_event();
      std::thread([=] {
        std::this_thread::sleep_for(std::chrono::microseconds(delay_us));
        ze().zeEventHostSignal(gate);
      }).detach();
      const auto& pattern = patterns_.emplace_back(static_cast<unsigned char>(value));
      SUITE_DRIVER(ze().zeCommandListAppendMemoryFill(list_, buffer.data(), &pattern, 1,
                                                      buffer.size(), nullptr, 1, &gate));
    }
    SUITE_DRIVER(ze().zeCommandListAppendBarrier(list_, nullptr, 0, nullptr));
  }

  ze_event_handle_t mark() {
    const std::lock_guard lock(mutex_);
    ze_event_handle_t event = new_event();
    SUITE_DRIVER(ze().zeCommandListAppendBarrier(list_, event, 0, nullptr));
    return event;
  }

 private:
  ze_event_handle_t new_event() const {
    auto of_pool = described<ze_event_pool_desc_t>(ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
    of_pool.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
    of_pool.count = 1;
    ze_event_pool_handle_t pool = nullptr;
    SUITE_DRIVER(ze().zeEventPoolCreate(context_, &of_pool, 0, nullptr, &pool));
    auto of_event = described<ze_event_desc_t>(ZE_STRUCTURE_TYPE_EVENT_DESC);
    of_event.signal = of_event.wait = ZE_EVENT_SCOPE_FLAG_HOST;
    ze_event_handle_t event = nullptr;
    SUITE_DRIVER(ze().zeEventCreate(pool, &of_event, &event));
    return event;
  }

  std::mutex mutex_;
  ze_context_handle_t context_;
  ze_command_list_handle_t list_ = nullptr;
  std::deque<unsigned char> patterns_;  // A driver may read one as late as the fill runs.
};

// Every allocation belongs to a context of the application's, as with SYCL.
class LevelZero final : public Gpu {
 public:
  std::string vendor() const override { return "ze"; }

  bool initialised() const override {
    uint32_t count = 0;
    return ze().zeDriverGet(&count, nullptr) == ZE_RESULT_SUCCESS && count > 0;
  }

  bool start() override {
    if (ze().zeInit(ZE_INIT_FLAG_GPU_ONLY) != ZE_RESULT_SUCCESS || !initialised()) return false;
    uint32_t count = 1;
    ze_driver_handle_t driver = nullptr;
    SUITE_DRIVER(ze().zeDriverGet(&count, &driver));
    devices_ = list(ze().zeDeviceGet, driver);
    if (devices_.empty()) return false;
    sub_devices_ = list(ze().zeDeviceGetSubDevices, devices_[0]);
    const auto description = described<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
    SUITE_DRIVER(ze().zeContextCreate(driver, &description, &context_));
    SUITE_DRIVER(ze().zeContextCreate(driver, &description, &other_context_));
    return true;
  }

  bool offers(Memory memory) const override {
    if (memory == Memory::kSecondGpu) return devices_.size() > 1;
    if (memory == Memory::kSubDevice) return !sub_devices_.empty();
    return memory != Memory::kPool;
  }

  std::unique_ptr<Buffer> allocate(Memory memory, size_t bytes) override {
    ze_device_handle_t device = devices_.at(memory == Memory::kSecondGpu ? 1 : 0);
    if (memory == Memory::kSubDevice) device = sub_devices_.back();
    return std::make_unique<ZeBuffer>(context_of(memory), device, memory, bytes);
  }

  bool has_default_stream() const override { return false; }
  void fill_later(Stream stream, Buffer& buffer, int value, uint64_t delay_us) override {
    if (stream == Stream::kDefault) throw std::logic_error("Level Zero has no default stream");
    kernels().fill_later(control(), buffer, value, delay_us);
  }
  void finish_fills() override {
    SUITE_DRIVER(ze().zeEventHostSynchronize(kernels().mark(), UINT64_MAX));
  }
  void* order_handle() override { return kernels().mark(); }
  void* context_handle(Memory memory) override { return context_of(memory); }

  const SoftgpuControl* control() const override {
    const char* driver = std::getenv("ZE_ENABLE_ALT_DRIVERS");
    return driver ? control_of(dlopen(driver, RTLD_NOW)) : nullptr;
  }

  DriverError crash_error() const override {
    return {ZE_RESULT_ERROR_DEVICE_LOST, "ZE_RESULT_ERROR_DEVICE_LOST"};
  }

 private:
  ze_context_handle_t context_of(Memory memory) const {
    return memory == Memory::kOtherContext ? other_context_ : context_;
  }

  Kernels& kernels() {
    std::call_once(made_kernels_,
                   [&] { kernels_ = std::make_unique<Kernels>(context_, devices_.at(0)); });
    return *kernels_;
  }

  template <class Getter, class Parent>
  static std::vector<ze_device_handle_t> list(Getter get, Parent parent) {
    uint32_t count = 0;
    SUITE_DRIVER(get(parent, &count, nullptr));
    std::vector<ze_device_handle_t> devices(count);
    if (count > 0) SUITE_DRIVER(get(parent, &count, devices.data()));
    return devices;
  }

  std::vector<ze_device_handle_t> devices_;
  std::vector<ze_device_handle_t> sub_devices_;
  ze_context_handle_t context_ = nullptr;
  ze_context_handle_t other_context_ = nullptr;
  std::once_flag made_kernels_;
  std::unique_ptr<Kernels> kernels_;
};

}  // namespace

std::unique_ptr<Gpu> load_level_zero() {
  return loads(ze) ? std::make_unique<LevelZero>() : nullptr;
}

}  // namespace suite
