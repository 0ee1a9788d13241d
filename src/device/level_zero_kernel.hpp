#pragma once

#include "device/level_zero_memory.hpp"

namespace gpuio {

// The embedded SPIR-V, compiled by the driver for one device and context.
class LevelZeroKernel final : public Kernel {
 public:
  // A failure to load becomes the kernel's defect.
  LevelZeroKernel(const LevelZeroPlace& place, const LevelZeroMemory& memory);
  ~LevelZeroKernel() override;

  // The driver translates a pointer argument itself.
  Address reach(Address address) const override {
    return memory_.knows(address) ? address : Address();
  }
  void launch(Queue& queue, const kernel::Launch& launch) const override;

 private:
  void load();

  const LevelZeroPlace& place_;
  const LevelZeroMemory& memory_;
  ze_module_handle_t module_ = nullptr;
  ze_kernel_handle_t kernel_ = nullptr;
  mutable std::mutex arguments_;  // They are part of the kernel until it is appended.
};

}  // namespace gpuio
