#include "device/cuda_kernel.hpp"

#include "kernel/indexing.hpp"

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
  driver_.check(driver_.cuModuleGetFunction(&function_, module, "gpuio_move"), kLoading);
  if (context_.life) return;
  driver_.check(driver_.cuMemAlloc_v2(&witness_, 1), kLoading);
  witness_id_ = attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, witness_);
  if (witness_id_ == 0) throw Error(Cause::unsupported, "the driver cannot reveal a device reset");
}

bool CudaKernel::current() const {
  if (context_.life) return context_.known_alive();
  return witness_id_ == 0 || attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, witness_) == witness_id_;
}

std::uint64_t CudaKernel::attribute(CUpointer_attribute which, CUdeviceptr address) const {
  std::uint64_t value = 0;
  void* slot = &value;
  return driver_.cuPointerGetAttributes(1, &which, &slot, address) == CUDA_SUCCESS ? value : 0;
}

Address CudaKernel::reach(Address address) const {
  const CudaScope scope(driver_, context_.handle);
  return Address(attribute(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address.bits()));
}

void CudaKernel::launch(Queue& queue, const kernel::Work& work) const {
  kernel::Work argument = work;
  static_cast<CudaQueue&>(queue).launch(function_, work.threads, &argument);
}

}  // namespace gpuio
