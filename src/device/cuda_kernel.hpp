#pragma once

#include "device/cuda_queue.hpp"

namespace gpuio {

// The embedded PTX, compiled by the driver for one life of a context. It is never unloaded: that
// would wait for running kernels, and the context takes it along.
class CudaKernel final : public Kernel {
 public:
  // A failure to load becomes the kernel's defect.
  explicit CudaKernel(const CudaContext& context);

  // False once the application has reset the device.
  bool current() const;

  Address reach(Address address) const override;
  void launch(Queue& queue, const kernel::Launch& launch) const override;

 private:
  void load();

  CudaContext context_;
  const CudaDriver& driver_;
  CUfunction function_ = nullptr;
  // Where a context has no id, a byte of its memory does, and a reset frees it.
  CUdeviceptr witness_ = 0;
  std::uint64_t witness_id_ = 0;
};

}  // namespace gpuio
