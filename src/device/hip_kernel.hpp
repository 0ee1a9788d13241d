#pragma once

#include "device/hip_runtime.hpp"

namespace gpuio::hip {

// The embedded code object for the GPU's chip, in one life of the device. It is never unloaded.
class HipKernel final : public Kernel {
 public:
  // A failure to load becomes the kernel's defect.
  HipKernel(const Runtime& hip, int device, Life life);

  // False once the application has reset the device.
  bool current() const { return life_.known() && !life_.over(hip_); }

  Address reach(Address address) const override;
  void launch(Queue& queue, const kernel::Launch& launch) const override;

 private:
  void load(int device);

  const Runtime& hip_;
  Life life_;
  hipFunction_t function_ = nullptr;
};

}  // namespace gpuio::hip
