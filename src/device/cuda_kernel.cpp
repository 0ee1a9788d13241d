#include "device/cuda_kernel.hpp"

#include "kernel/work.hpp"

namespace gpuio {
namespace {

constexpr const char* kPtx =
#include "kernel/move.ptx.inc"
    ;

constexpr const char* kLoading = "loading the kernel";

}  // namespace

CudaKernel::CudaKernel(const CudaContext& context) : context_(context), driver_(context.driver) {
  try {
    load();
  } catch (const Error& error) {
    defect([&] { return error.what(); });
  }
}

void CudaKernel::load() {
  if (driver_.cuModuleLoadData == nullptr || driver_.cuModuleGetFunction == nullptr ||
      driver_.cuLaunchKernel == nullptr || driver_.cuMemAlloc_v2 == nullptr) {
    throw Error(Cause::unsupported, "the driver lacks the calls that load and launch it");
  }
  const CudaScope scope(driver_, context_.handle);
  CUmodule module = nullptr;
  driver_.check(driver_.cuModuleLoadData(&module, kPtx), kLoading);
  driver_.check(driver_.cuModuleGetFunction(&function_, module, kernel::kName), kLoading);
  if (context_.life) return;
  driver_.check(driver_.cuMemAlloc_v2(&witness_, 1), kLoading);
  witness_id_ = driver_.attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, witness_);
  if (witness_id_ == 0) throw Error(Cause::unsupported, "the driver cannot reveal a device reset");
}

bool CudaKernel::current() const {
  if (context_.life) return context_.known_alive();
  return witness_id_ == 0 ||
         driver_.attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, witness_) == witness_id_;
}

Address CudaKernel::reach(Address address) const {
  const CudaScope scope(driver_, context_.handle);
  return Address(driver_.attribute(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address.bits()));
}

void CudaKernel::launch(Queue& queue, const kernel::Launch& launch) const {
  kernel::Launch values = launch;
  std::array<void*, 4> arguments{&values.at, &values.packed, &values.table, &values.work};
  static_cast<CudaQueue&>(queue).launch(function_, launch.groups(), kernel::kThreadsPerGroup,
                                        arguments.data());
}

}  // namespace gpuio
