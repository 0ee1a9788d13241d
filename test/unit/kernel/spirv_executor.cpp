// OpenCL is found at run time, and its few types are spelt out, so that building needs no headers.
#include <array>
#include <stdexcept>

#include "support/shared_library.hpp"
#include "unit/kernel/executor.hpp"

namespace gpuio::kernel {
namespace {

constexpr std::uint32_t kSpirv[] = {
#include "kernel/move.spirv.inc"
};

class OpenCl final : public Executor {
 public:
  // Whether it has a device that takes SPIR-V and shares memory with the CPU.
  bool open() {
    constexpr std::uint64_t kCpu = 2;
    constexpr unsigned kIlVersion = 0x105B;
    void* platform = nullptr;
    std::array<char, 256> versions{};
    if (call("clGetPlatformIDs", 1U, &platform, nullptr) != 0 ||
        call("clGetDeviceIDs", platform, kCpu, 1U, &device_, nullptr) != 0 ||
        call("clGetDeviceInfo", device_, kIlVersion, versions.size(), versions.data(), nullptr) !=
            0) {
      return false;
    }
    return versions[0] != '\0';
  }

  void build() {
    constexpr std::uint64_t kReadWrite = 1;
    constexpr std::uint64_t kFineGrain = 1 << 10;
    void* context = make("clCreateContext", nullptr, 1U, &device_, nullptr, nullptr, nullptr);
    queue_ = make("clCreateCommandQueueWithProperties", context, device_, nullptr, nullptr);
    void* program = make("clCreateProgramWithIL", context, &kSpirv[0], sizeof kSpirv, nullptr);
    must("clBuildProgram", program, 1U, &device_, "", nullptr, nullptr);
    kernel_ = make("clCreateKernel", program, kName, nullptr);
    memory_ = make("clSVMAlloc", context, kReadWrite | kFineGrain, kMemory, 0U);
  }

  std::byte* memory() override { return static_cast<std::byte*>(memory_); }

  void run(const Launch& launch) override {
    unsigned index = 0;
    for (const Address address : {launch.at, launch.packed, launch.table})
      must("clSetKernelArgSVMPointer", kernel_, index++, pointer_to(address));
    must("clSetKernelArg", kernel_, index, sizeof launch.work, &launch.work);
    const std::size_t group = kThreadsPerGroup;
    const std::size_t threads = launch.groups() * group;
    must("clEnqueueNDRangeKernel", queue_, kernel_, 1U, nullptr, &threads, &group, 0U, nullptr,
         nullptr);
    must("clFinish", queue_);
  }

 private:
  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    return library_.require<Result (*)(Arguments...)>(name)(arguments...);
  }

  template <class... Arguments>
  void must(const char* name, Arguments... arguments) const {
    if (const int code = call(name, arguments...))
      throw std::runtime_error(name + (" returned " + std::to_string(code)));
  }

  template <class... Arguments>
  void* make(const char* name, Arguments... arguments) const {
    void* made = call<void*>(name, arguments...);
    if (made == nullptr) throw std::runtime_error(name + std::string(" failed"));
    return made;
  }

  SharedLibrary library_ = SharedLibrary::load("libOpenCL.so.1");
  void* device_ = nullptr;
  void* queue_ = nullptr;
  void* kernel_ = nullptr;
  void* memory_ = nullptr;
};

}  // namespace

std::unique_ptr<Executor> spirv_executor(std::string& why_not) {
  std::unique_ptr<OpenCl> opencl;
  try {
    opencl = std::make_unique<OpenCl>();
  } catch (const Error& error) {
    why_not = error.what();
    return nullptr;
  }
  why_not = "no OpenCL driver for the CPU takes SPIR-V";
  if (!opencl->open()) return nullptr;
  opencl->build();
  return opencl;
}

}  // namespace gpuio::kernel
