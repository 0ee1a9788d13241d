// Running a kernel's threads on a device's memory.
#pragma once

#include <array>
#include <functional>
#include <stdexcept>

#include "engine/call.h"

namespace softgpu {

// SOFTGPU_KERNELS, which is read at each load.
enum class Kernels { kRefused, kFaithful, kMiscompiled };
Kernels kernel_mode();

// A thread has done something undefined.
struct KernelFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What one launch may touch. No peer access is enabled, and pageable memory is out of reach.
class KernelMemory {
 public:
  // `resident`, if there is one, says which of the driver's regions the launch has been given.
  KernelMemory(int device, Kernels mode, std::function<bool(const Region&)> resident = nullptr)
      : device_(device), mode_(mode), resident_(std::move(resident)) {}

  void load(Address address, void* to, size_t size) const;
  void store(Address address, const void* from, size_t size) const;

 private:
  std::byte* reach(Address address, size_t size) const;

  int device_;
  Kernels mode_;
  std::function<bool(const Region&)> resident_;
};

// After a fault in `threads`, every call to the driver returns `fault_code`.
Task kernel_task(std::function<void()> threads, int fault_code);

// No SPIR-V or AMD code is interpreted. A driver checks such an image, and runs the CPU's build of
// the one kernel that it knows by name. That takes three pointers and a structure.
struct KnownKernel {
  static constexpr const char* kName = "gpuio_move";
  static constexpr unsigned kGroupSize = 256;
  static size_t structure_size();

  std::array<Address, 3> pointers{};
  std::vector<std::byte> structure;

  void run(size_t threads, const KernelMemory& memory) const;
};

}  // namespace softgpu
