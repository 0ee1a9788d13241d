#include <array>
#include <stdexcept>

#include "tools/gpu/cuda_driver.hpp"
#include "tools/gpu/vendors.hpp"

namespace gpuio::tools {
namespace {

CUdeviceptr address_of(std::byte* device) { return reinterpret_cast<CUdeviceptr>(device); }

// Keeps the primary context until the process ends, as the CUDA runtime does.
class CudaGpu final : public AppGpu {
 public:
  explicit CudaGpu(int ordinal) {
    check(driver_.cuInit(0), "cuInit");
    check(driver_.cuDeviceGetCount(&count_), "cuDeviceGetCount");
    if (count_ == 0) throw std::runtime_error("the driver has no device");
    check(driver_.cuDeviceGet(&device_, ordinal % count_), "cuDeviceGet");
    CUcontext context = nullptr;
    check(driver_.cuDevicePrimaryCtxRetain(&context, device_), "cuDevicePrimaryCtxRetain");
    check(driver_.cuCtxSetCurrent(context), "cuCtxSetCurrent");
  }

  std::string api() const override { return "CUDA"; }

  std::string name() const override { return name_of(device_); }
  std::string driver() const override { return driver_.library.path(); }

  std::vector<std::string> all_names() const override {
    std::vector<std::string> names(count_);
    for (int i = 0; i < count_; ++i) {
      CUdevice device = 0;
      check(driver_.cuDeviceGet(&device, i), "cuDeviceGet");
      names[i] = name_of(device);
    }
    return names;
  }

  Memory allocate_device(std::size_t bytes) override {
    CUdeviceptr address = 0;
    check(driver_.cuMemAlloc(&address, bytes), "cuMemAlloc");
    return {reinterpret_cast<std::byte*>(address),
            [this](std::byte* memory) { driver_.cuMemFree(address_of(memory)); }};
  }

  Memory allocate_pinned(std::size_t bytes) override {
    void* address = nullptr;
    check(driver_.cuMemHostAlloc(&address, bytes, 0), "cuMemHostAlloc");
    return {static_cast<std::byte*>(address),
            [this](std::byte* memory) { driver_.cuMemFreeHost(memory); }};
  }

  void copy(Copy way, std::byte* host, std::byte* device, std::size_t bytes) override {
    if (way == Copy::kToHost) {
      check(driver_.cuMemcpyDtoH(host, address_of(device), bytes), "cuMemcpyDtoH");
    } else {
      check(driver_.cuMemcpyHtoD(address_of(device), host, bytes), "cuMemcpyHtoD");
    }
  }

  void copy_on_device(std::byte* to, std::byte* from, std::size_t bytes) override {
    check(driver_.cuMemcpyDtoD(address_of(to), address_of(from), bytes), "cuMemcpyDtoD");
  }

  void copy_box(Copy way, std::byte* host, std::byte* device, const Box& box) override {
    const bool to_host = way == Copy::kToHost;
    CUDA_MEMCPY3D copy{};
    copy.WidthInBytes = box.width;
    copy.Height = box.rows;
    copy.Depth = box.slices;

    (to_host ? copy.srcMemoryType : copy.dstMemoryType) = CU_MEMORYTYPE_DEVICE;
    (to_host ? copy.srcDevice : copy.dstDevice) = address_of(device);
    (to_host ? copy.srcPitch : copy.dstPitch) = box.row_pitch;
    (to_host ? copy.srcHeight : copy.dstHeight) = box.slice_pitch / box.row_pitch;

    (to_host ? copy.dstMemoryType : copy.srcMemoryType) = CU_MEMORYTYPE_HOST;
    (to_host ? copy.dstPitch : copy.srcPitch) = box.width;
    (to_host ? copy.dstHeight : copy.srcHeight) = box.rows;
    if (to_host) {
      copy.dstHost = host;
    } else {
      copy.srcHost = host;
    }
    check(driver_.cuMemcpy3D(&copy), "cuMemcpy3D");
  }

  void synchronize() override { check(driver_.cuCtxSynchronize(), "cuCtxSynchronize"); }

 private:
  std::string name_of(CUdevice device) const {
    std::array<char, 256> text{};
    check(driver_.cuDeviceGetName(text.data(), text.size(), device), "cuDeviceGetName");
    return text.data();
  }

  void check(CUresult result, const char* call) const {
    if (result == CUDA_SUCCESS) return;
    const char* name = nullptr;
    driver_.cuGetErrorName(result, &name);
    throw std::runtime_error(std::string(call) + " failed with " +
                             (name != nullptr ? name : std::to_string(result)));
  }

  CudaDriver driver_;
  int count_ = 0;
  CUdevice device_ = 0;
};

}  // namespace

std::unique_ptr<AppGpu> open_cuda(int ordinal) { return std::make_unique<CudaGpu>(ordinal); }

}  // namespace gpuio::tools
