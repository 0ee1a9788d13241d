#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "tools/gpu/level_zero_loader.hpp"
#include "tools/gpu/vendors.hpp"
#include "tools/narrow.hpp"

namespace gpuio::tools {
namespace {

constexpr std::size_t kAlignment = 4096;

void check(ze_result_t result, const char* call) {
  if (result == ZE_RESULT_SUCCESS) return;
  std::ostringstream message;
  message << call << " failed with 0x" << std::hex << result;
  throw std::runtime_error(message.str());
}

// One side of a region copy.
struct Side {
  std::byte* start;
  std::uint32_t row_pitch;
  std::uint32_t slice_pitch;
};

// Keeps its context and command list until the process ends, as a SYCL runtime does.
class LevelZeroGpu final : public AppGpu {
 public:
  explicit LevelZeroGpu(int ordinal) {
    check(loader_.zeInit(ZE_INIT_FLAG_GPU_ONLY), "zeInit");
    std::uint32_t count = 1;
    ze_driver_handle_t driver = nullptr;
    check(loader_.zeDriverGet(&count, &driver), "zeDriverGet");
    if (count == 0) throw std::runtime_error("the loader has no driver");

    count = 0;
    check(loader_.zeDeviceGet(driver, &count, nullptr), "zeDeviceGet");
    if (count == 0) throw std::runtime_error("the driver has no device");
    devices_.resize(count);
    check(loader_.zeDeviceGet(driver, &count, devices_.data()), "zeDeviceGet");
    device_ = devices_[ordinal % count];

    const auto context = described<ze_context_desc_t>(ZE_STRUCTURE_TYPE_CONTEXT_DESC);
    check(loader_.zeContextCreate(driver, &context, &context_), "zeContextCreate");
    auto queue = described<ze_command_queue_desc_t>(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
    queue.mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    check(loader_.zeCommandListCreateImmediate(context_, device_, &queue, &list_),
          "zeCommandListCreateImmediate");
  }

  std::string api() const override { return "Level Zero"; }

  std::string name() const override { return name_of(device_); }
  std::string driver() const override { return loader_.library.path(); }

  std::vector<std::string> all_names() const override {
    std::vector<std::string> names;
    names.reserve(devices_.size());
    for (ze_device_handle_t device : devices_) names.push_back(name_of(device));
    return names;
  }

  Memory allocate_device(std::size_t bytes) override {
    const auto kind =
        described<ze_device_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
    void* address = nullptr;
    check(loader_.zeMemAllocDevice(context_, &kind, bytes, kAlignment, device_, &address),
          "zeMemAllocDevice");
    return own(address);
  }

  Memory allocate_pinned(std::size_t bytes) override {
    const auto kind = described<ze_host_mem_alloc_desc_t>(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
    void* address = nullptr;
    check(loader_.zeMemAllocHost(context_, &kind, bytes, kAlignment, &address), "zeMemAllocHost");
    return own(address);
  }

  void copy(Copy way, std::byte* host, std::byte* device, std::size_t bytes) override {
    const bool to_host = way == Copy::kToHost;
    check(loader_.zeCommandListAppendMemoryCopy(
              list_, to_host ? host : device, to_host ? device : host, bytes, nullptr, 0, nullptr),
          "zeCommandListAppendMemoryCopy");
  }

  void copy_on_device(std::byte* to, std::byte* from, std::size_t bytes) override {
    copy(Copy::kToHost, to, from, bytes);  // The driver finds out where each side lies.
  }

  void copy_box(Copy way, std::byte* host, std::byte* device, const Box& box) override {
    ze_copy_region_t region{};
    region.width = narrow<std::uint32_t>(box.width);
    region.height = narrow<std::uint32_t>(box.rows);
    region.depth = narrow<std::uint32_t>(box.slices);
    const Side packed{host, region.width, narrow<std::uint32_t>(box.width * box.rows)};
    const Side strided{device, narrow<std::uint32_t>(box.row_pitch),
                       narrow<std::uint32_t>(box.slice_pitch)};
    const Side& to = way == Copy::kToHost ? packed : strided;
    const Side& from = way == Copy::kToHost ? strided : packed;
    check(loader_.zeCommandListAppendMemoryCopyRegion(
              list_, to.start, &region, to.row_pitch, to.slice_pitch, from.start, &region,
              from.row_pitch, from.slice_pitch, nullptr, 0, nullptr),
          "zeCommandListAppendMemoryCopyRegion");
  }

  // A synchronous list leaves nothing pending.
  void synchronize() override {}

 private:
  std::string name_of(ze_device_handle_t device) const {
    auto properties = described<ze_device_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
    check(loader_.zeDeviceGetProperties(device, &properties), "zeDeviceGetProperties");
    return properties.name;
  }

  Memory own(void* address) {
    return {static_cast<std::byte*>(address),
            [this](std::byte* memory) { loader_.zeMemFree(context_, memory); }};
  }

  ZeLoader loader_;
  std::vector<ze_device_handle_t> devices_;
  ze_device_handle_t device_ = nullptr;
  ze_context_handle_t context_ = nullptr;
  ze_command_list_handle_t list_ = nullptr;
};

}  // namespace

std::unique_ptr<AppGpu> open_level_zero(int ordinal) {
  return std::make_unique<LevelZeroGpu>(ordinal);
}

}  // namespace gpuio::tools
