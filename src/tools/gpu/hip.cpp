#include <array>
#include <stdexcept>

#include "tools/gpu/hip_runtime.hpp"
#include "tools/gpu/vendors.hpp"

namespace gpuio::tools {
namespace {

class HipGpu final : public AppGpu {
 public:
  explicit HipGpu(int ordinal) {
    check(hip_.hipGetDeviceCount(&count_), "hipGetDeviceCount");
    if (count_ == 0) throw std::runtime_error("the runtime has no device");
    device_ = ordinal % count_;
    check(hip_.hipSetDevice(device_), "hipSetDevice");
  }

  std::string api() const override { return "HIP"; }

  std::string name() const override { return name_of(device_); }
  std::string driver() const override { return hip_.library.path(); }

  std::vector<std::string> all_names() const override {
    std::vector<std::string> names(count_);
    for (int i = 0; i < count_; ++i) names[i] = name_of(i);
    return names;
  }

  Memory allocate_device(std::size_t bytes) override {
    void* address = nullptr;
    check(hip_.hipMalloc(&address, bytes), "hipMalloc");
    return {static_cast<std::byte*>(address),
            [this](std::byte* memory) { static_cast<void>(hip_.hipFree(memory)); }};
  }

  Memory allocate_pinned(std::size_t bytes) override {
    void* address = nullptr;
    check(hip_.hipHostMalloc(&address, bytes, hipHostMallocDefault), "hipHostMalloc");
    return {static_cast<std::byte*>(address),
            [this](std::byte* memory) { static_cast<void>(hip_.hipHostFree(memory)); }};
  }

  void copy(Copy way, std::byte* host, std::byte* device, std::size_t bytes) override {
    check(way == Copy::kToHost ? hip_.hipMemcpy(host, device, bytes, hipMemcpyDeviceToHost)
                               : hip_.hipMemcpy(device, host, bytes, hipMemcpyHostToDevice),
          "hipMemcpy");
  }

  void copy_on_device(std::byte* to, std::byte* from, std::size_t bytes) override {
    check(hip_.hipMemcpy(to, from, bytes, hipMemcpyDeviceToDevice), "hipMemcpy");
  }

  void copy_box(Copy way, std::byte* host, std::byte* device, const Box& box) override {
    const bool to_host = way == Copy::kToHost;
    hipMemcpy3DParms copy{};
    copy.extent = make_hipExtent(box.width, box.rows, box.slices);
    copy.kind = to_host ? hipMemcpyDeviceToHost : hipMemcpyHostToDevice;
    (to_host ? copy.srcPtr : copy.dstPtr) =
        make_hipPitchedPtr(device, box.row_pitch, box.width, box.slice_pitch / box.row_pitch);
    (to_host ? copy.dstPtr : copy.srcPtr) =
        make_hipPitchedPtr(host, box.width, box.width, box.rows);
    check(hip_.hipMemcpy3D(&copy), "hipMemcpy3D");
  }

  void synchronize() override { check(hip_.hipDeviceSynchronize(), "hipDeviceSynchronize"); }

 private:
  std::string name_of(int device) const {
    std::array<char, 256> text{};
    check(hip_.hipDeviceGetName(text.data(), text.size(), device), "hipDeviceGetName");
    return text.data();
  }

  void check(hipError_t result, const char* call) const {
    if (result != hipSuccess)
      throw std::runtime_error(std::string(call) + " failed with " + hip_.hipGetErrorName(result));
  }

  HipRuntime hip_;
  int count_ = 0;
  int device_ = 0;
};

}  // namespace

std::unique_ptr<AppGpu> open_hip(int ordinal) { return std::make_unique<HipGpu>(ordinal); }

}  // namespace gpuio::tools
