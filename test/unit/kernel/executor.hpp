// Somewhere to run the kernel without a GPU.
#pragma once

#include <memory>
#include <string>

#include "kernel/work.hpp"

namespace gpuio::kernel {

class Executor {
 public:
  static constexpr Bytes kMemory = 8 * kMiB;

  virtual ~Executor() = default;
  // kMemory bytes that both the CPU and the kernel address.
  virtual std::byte* memory() = 0;
  // Complete on return.
  virtual void run(const Launch& launch) = 0;
};

// The committed SPIR-V, built by an OpenCL driver such as PoCL. Null, with a reason, if none can.
std::unique_ptr<Executor> spirv_executor(std::string& why_not);

}  // namespace gpuio::kernel
